#include "core/formats/netpbm.h"

#include <csetjmp>
#include <cstddef>
#include <cstdio>
#include <mutex>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"

// Last, since it defines short macros.
#include <netpbm/pam.h>

namespace replan {
namespace {

// libnetpbm keeps its error handler and its longjmp target in globals. Every
// object with a destructor is a member here, not in the frames longjmp skips.
struct NetpbmDecoder {
  bool Decode(FILE* file) {
    if (setjmp(on_error) != 0) return false;
    pm_setjmpbuf(&on_error);
    pnm_readpaminit(file, &header,
                    offsetof(pam, tuple_type) + sizeof header.tuple_type);
    status = CheckGridSize(header.width, header.height);
    if (!status.ok()) return false;
    image.width = header.width;
    image.height = header.height;
    image.pixels.reserve(size_t{image.width} * image.height);
    row = pnm_allocpamrow(&header);
    for (uint32_t y = 0; y < image.height; ++y) {
      pnm_readpamrow(&header, row);
      for (uint32_t x = 0; x < image.width; ++x) Append(row[x]);
    }
    return true;
  }

  void Append(const sample* channels) {
    const auto byte = [&](int i) {
      return pnm_scalesample(channels[i], header.maxval, UINT8_MAX);
    };
    image.pixels.push_back({header.depth == 1
                                ? static_cast<uint8_t>(byte(0))
                                : ComputeLuma(byte(0), byte(1), byte(2))});
  }

  jmp_buf on_error;
  pam header{};
  tuple* row = nullptr;
  GreyImage image;
  absl::Status status;
};

}  // namespace

bool IsNetpbm(std::string_view content) {
  return content.size() > 2 && content[0] == 'P' && content[1] >= '1' &&
         content[1] <= '6' &&
         (absl::ascii_isspace(content[2]) || content[2] == '#');
}

absl::StatusOr<GreyImage> DecodeNetpbm(std::string_view content) {
  // libnetpbm requires whitespace after the last number of a text image.
  std::string bytes(content);
  if (content[1] <= '3') bytes += '\n';
  FILE* const file = fmemopen(bytes.data(), bytes.size(), "rb");
  if (file == nullptr) return absl::ResourceExhaustedError("out of memory");

  static std::mutex mutex;
  static NetpbmDecoder* running = nullptr;
  const std::lock_guard lock(mutex);
  NetpbmDecoder decoder;
  running = &decoder;
  pm_setusererrormsgfn([](const char* cause) {
    running->status = InvalidArgument("bad PGM: ", MakePrintable(cause));
  });
  const absl::Cleanup finish = [&] {
    pm_setjmpbuf(nullptr);
    pm_setusererrormsgfn(nullptr);
    running = nullptr;
    if (decoder.row != nullptr) pnm_freepamrow(decoder.row);
    std::fclose(file);
  };
  if (!decoder.Decode(file)) return decoder.status;
  return std::move(decoder.image);
}

}  // namespace replan
