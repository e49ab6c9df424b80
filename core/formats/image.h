#ifndef REPLAN_CORE_FORMATS_IMAGE_H_
#define REPLAN_CORE_FORMATS_IMAGE_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace replan {

struct GreyImage {
  struct Pixel {
    uint8_t grey = 0;
    bool opaque = true;
  };

  uint32_t width = 0;
  uint32_t height = 0;
  // Row by row from the top.
  std::vector<Pixel> pixels;
};

// As Nav2 weighs the channels (Rec. 601).
inline uint8_t ComputeLuma(uint32_t red, uint32_t green, uint32_t blue) {
  return (299 * red + 587 * green + 114 * blue + 500) / 1000;
}

// Whether `content` has a PNG, BMP or Netpbm (PBM, PGM, PPM) signature.
bool IsImage(std::string_view content);

// Colour becomes luma, with no gamma correction. An image too large to be a
// grid is rejected from its header.
absl::StatusOr<GreyImage> DecodeImage(std::string_view content);

// Rejects the sizes that MakeGrid rejects, before any cell is read.
absl::Status CheckGridSize(uint64_t width, uint64_t height);

}  // namespace replan

#endif  // REPLAN_CORE_FORMATS_IMAGE_H_
