#include "core/formats/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "core/base/status_macros.h"
#include "core/formats/file_limits.h"

namespace replan {
namespace {

// The last four bytes of a complete file state its size. In a corrupt file they
// are arbitrary, so the estimate is capped at a typical ratio for text.
size_t EstimateUnpackedSize(std::string_view packed) {
  constexpr size_t kLikelyRatio = 20;
  size_t stated = 0;
  for (size_t i = 1; i <= std::min<size_t>(4, packed.size()); ++i) {
    stated = stated << 8 | static_cast<uint8_t>(packed[packed.size() - i]);
  }
  return std::min(stated, kLikelyRatio * packed.size());
}

// Returns the unpacked size. Stores only what fits the capacity of `text`.
absl::StatusOr<size_t> Inflate(std::string_view packed, size_t max_bytes,
                               std::string& text) {
  // Accepts both the gzip and the zlib header.
  constexpr int kGzipWindow = 32 + MAX_WBITS;
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size())};
  if (inflateInit2(&stream, kGzipWindow) != Z_OK) {
    return absl::ResourceExhaustedError("out of memory");
  }
  const absl::Cleanup free_stream = [&] { inflateEnd(&stream); };

  size_t total = 0;
  constexpr size_t kChunkBytes = 1 << 16;
  const auto chunk = std::make_unique_for_overwrite<char[]>(kChunkBytes);
  while (true) {
    stream.next_out = reinterpret_cast<Bytef*>(chunk.get());
    stream.avail_out = kChunkBytes;
    const int result = inflate(&stream, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END) {
      return InvalidArgument("bad gzip data: ", stream.msg != nullptr
                                                    ? stream.msg
                                                    : "the data is truncated");
    }
    const size_t size = kChunkBytes - stream.avail_out;
    total += size;
    if (total > max_bytes) return MakeUnpackedLimitError();
    if (total <= text.capacity()) text.append(chunk.get(), size);
    if (result == Z_STREAM_END) {
      // Another member may follow, as from bgzip or `cat a.gz b.gz`.
      if (!IsGzip(packed.substr(packed.size() - stream.avail_in))) return total;
      inflateReset(&stream);
    }
  }
}

}  // namespace

absl::StatusOr<std::string> Gunzip(std::string_view packed, size_t max_bytes) {
  std::string text;
  text.reserve(std::min(EstimateUnpackedSize(packed), max_bytes));
  REPLAN_ASSIGN_OR_RETURN(const size_t size, Inflate(packed, max_bytes, text));
  if (text.size() == size) return text;
  // The size exceeds the estimate. Allocate only now that it is known to be
  // within the limit.
  text.clear();
  text.reserve(size);
  REPLAN_RETURN_IF_ERROR(Inflate(packed, max_bytes, text).status());
  return text;
}

absl::Status MakeUnpackedLimitError() {
  return limits::MakeLimitError("the map, unpacked,",
                                limits::kUnpackedBytes >> 20, " MiB");
}

}  // namespace replan
