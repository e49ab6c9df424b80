// Each image format has a small single-format library, so an upload cannot
// reach another decoder or a file.

#include "core/formats/image.h"

#include <png.h>

#include <algorithm>
#include <csetjmp>
#include <cstdlib>
#include <cstring>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "core/formats/file_limits.h"
#include "core/formats/netpbm.h"
#include "core/model/limits.h"

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_NO_LINEAR
#define STBI_NO_STDIO
#define STBI_ONLY_BMP
#include <stb/stb_image.h>

namespace replan {
namespace {

constexpr size_t kRgbaBytes = 4;

bool IsPng(std::string_view content) { return content.starts_with("\x89PNG"); }

// A BMP header has zero bytes, unlike text with the same signature.
bool IsBmp(std::string_view content) {
  return content.starts_with("BM") && content.size() > 17 && content[17] == 0;
}

void AppendRgba(const uint8_t* rgba, size_t count, GreyImage& image) {
  for (size_t i = 0; i < count; ++i, rgba += kRgbaBytes) {
    image.pixels.push_back(
        {ComputeLuma(rgba[0], rgba[1], rgba[2]), rgba[3] == UINT8_MAX});
  }
}

// libpng reports errors with longjmp, so every object with a destructor is a
// member here, not in the stack frames that longjmp skips.
struct PngDecoder {
  bool Decode(png_structp png, png_infop info) {
    if (setjmp(png_jmpbuf(png)) != 0) return false;
    png_set_read_fn(png, this, &Read);
    // Skips text and colour profiles, which may be compressed.
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_read_info(png, info);
    image.width = png_get_image_width(png, info);
    image.height = png_get_image_height(png, info);
    status = CheckGridSize(image.width, image.height);
    if (!status.ok()) return false;
    png_set_expand(png);
    png_set_scale_16(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, UINT8_MAX, PNG_FILLER_AFTER);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    // Only an interlaced image needs its rows kept from pass to pass.
    const size_t rows = passes > 1 ? image.height : 1;
    rgba.resize(rows * image.width * kRgbaBytes);
    image.pixels.reserve(size_t{image.width} * image.height);
    for (int pass = 1; pass <= passes; ++pass) {
      for (size_t y = 0; y < image.height; ++y) {
        uint8_t* const row = &rgba[y % rows * image.width * kRgbaBytes];
        png_read_row(png, row, nullptr);
        if (pass == passes) AppendRgba(row, image.width, image);
      }
    }
    return true;
  }

  static void Read(png_structp png, png_bytep bytes, size_t size) {
    std::string_view& rest =
        static_cast<PngDecoder*>(png_get_io_ptr(png))->rest;
    if (size > rest.size()) png_error(png, "the file is truncated");
    std::memcpy(bytes, rest.data(), size);
    rest.remove_prefix(size);
  }

  static void Fail(png_structp png, const char* cause) {
    static_cast<PngDecoder*>(png_get_error_ptr(png))->status =
        InvalidArgument("bad PNG: ", MakePrintable(cause));
    png_longjmp(png, 1);
  }

  std::string_view rest;
  std::vector<uint8_t> rgba;
  GreyImage image;
  absl::Status status;
};

absl::StatusOr<GreyImage> DecodePng(std::string_view content) {
  PngDecoder decoder{.rest = content};
  png_structp png =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, &decoder, &PngDecoder::Fail,
                             [](png_structp, const char* /*warning*/) {});
  png_infop info = png_create_info_struct(png);
  const absl::Cleanup free_png = [&] {
    png_destroy_read_struct(&png, &info, nullptr);
  };
  if (info == nullptr) return absl::ResourceExhaustedError("out of memory");
  if (!decoder.Decode(png, info)) return decoder.status;
  return std::move(decoder.image);
}

// stb_image reads missing pixels as black, and missing palette entries from
// uninitialized memory. Both cases are rejected here.
absl::StatusOr<GreyImage> DecodeBmp(std::string_view content) {
  const auto field = [content](size_t offset, size_t bytes) {
    uint32_t value = 0;
    for (size_t i = std::min(offset + bytes, content.size()); i > offset; --i) {
      value = value << 8 | static_cast<uint8_t>(content[i - 1]);
    }
    return value;
  };
  constexpr size_t kFileHeader = 14;
  constexpr size_t kMinInfoHeader = 40;
  const uint64_t pixels_at = field(10, 4);
  const uint64_t palette_at = kFileHeader + field(14, 4);
  const uint64_t width = field(18, 4);
  const uint64_t height = std::abs(int64_t{static_cast<int32_t>(field(22, 4))});
  const uint64_t depth = field(28, 2);
  const uint32_t compression = field(30, 4);
  if (palette_at < kFileHeader + kMinInfoHeader || pixels_at < palette_at ||
      (compression != 0 && compression != 3)) {
    return InvalidArgument(
        "this kind of BMP is not supported; save it uncompressed");
  }
  REPLAN_RETURN_IF_ERROR(CheckGridSize(width, height));
  if (content.size() < pixels_at + (width * depth + 31) / 32 * 4 * height) {
    return InvalidArgument("bad BMP: the file is truncated");
  }
  std::string padded;
  if (depth <= 8 && pixels_at < palette_at + (kRgbaBytes << depth)) {
    const uint32_t full_palette_end = palette_at + (kRgbaBytes << depth);
    padded = content;
    padded.insert(pixels_at, full_palette_end - pixels_at, '\0');
    for (int i = 0; i < 4; ++i) padded[10 + i] = full_palette_end >> 8 * i;
    content = padded;
  }
  int columns = 0;
  int rows = 0;
  uint8_t* const rgba = stbi_load_from_memory(
      reinterpret_cast<const uint8_t*>(content.data()), content.size(),
      &columns, &rows, nullptr, kRgbaBytes);
  if (rgba == nullptr)
    return InvalidArgument("bad BMP: ", stbi_failure_reason());
  const absl::Cleanup free_rgba = [rgba] { stbi_image_free(rgba); };
  GreyImage image{static_cast<uint32_t>(columns), static_cast<uint32_t>(rows)};
  AppendRgba(rgba, size_t{image.width} * image.height, image);
  return image;
}

}  // namespace

bool IsImage(std::string_view content) {
  return IsPng(content) || IsBmp(content) || IsNetpbm(content);
}

absl::StatusOr<GreyImage> DecodeImage(std::string_view content) {
  if (IsPng(content)) return DecodePng(content);
  if (IsBmp(content)) return DecodeBmp(content);
  if (IsNetpbm(content)) return DecodeNetpbm(content);
  return InvalidArgument(
      "the image is not PGM, PNG or BMP; save it as one of these");
}

absl::Status CheckGridSize(uint64_t width, uint64_t height) {
  if (width == 0 || height == 0)
    return InvalidArgument("the grid has no cells");
  if (width <= limits::kGridSide && height <= limits::kGridSide &&
      width * height <= limits::kGridCells) {
    return absl::OkStatus();
  }
  return limits::MakeLimitError(
      absl::StrCat("a grid of ", width, " x ", height), limits::kGridSide,
      " a side and ", limits::kGridCells, " cells");
}

}  // namespace replan
