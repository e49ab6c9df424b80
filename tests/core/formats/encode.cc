#include "tests/core/formats/encode.h"

#include <zlib.h>

namespace replan::samples {
namespace {

std::string EncodeLittleEndian(uint32_t value, int size = 4) {
  std::string bytes;
  for (int i = 0; i < size; ++i) bytes += static_cast<char>(value >> 8 * i);
  return bytes;
}

std::string EncodeBigEndian(uint32_t value) {
  const std::string bytes = EncodeLittleEndian(value);
  return {bytes.rbegin(), bytes.rend()};
}

const Bytef* AsZlibBytes(const std::string& text) {
  return reinterpret_cast<const Bytef*>(text.data());
}

uint32_t ComputeChecksum(const std::string& text) {
  return crc32(0, AsZlibBytes(text), text.size());
}

std::string Compress(const std::string& text) {
  uLongf size = compressBound(text.size());
  std::string packed(size, '\0');
  compress(reinterpret_cast<Bytef*>(packed.data()), &size, AsZlibBytes(text),
           text.size());
  return packed.substr(0, size);
}

std::string EncodePngChunk(const std::string& type, const std::string& data) {
  return EncodeBigEndian(data.size()) + type + data +
         EncodeBigEndian(ComputeChecksum(type + data));
}

}  // namespace

std::string MakeBytes(std::initializer_list<int> bytes) {
  return {bytes.begin(), bytes.end()};
}

std::string Gzip(const std::string& text) {
  // The same data as zlib's, between another header and trailer.
  const std::string packed = Compress(text);
  return MakeBytes({0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 3}) +
         packed.substr(2, packed.size() - 6) +
         EncodeLittleEndian(ComputeChecksum(text)) +
         EncodeLittleEndian(text.size());
}

std::string Png::Encode() const {
  return "\x89PNG\r\n\x1A\n" +
         EncodePngChunk("IHDR",
                        EncodeBigEndian(width) + EncodeBigEndian(height) +
                            MakeBytes({depth, colour_type, 0, 0, interlaced})) +
         (palette.empty() ? "" : EncodePngChunk("PLTE", palette)) +
         (transparency.empty() ? "" : EncodePngChunk("tRNS", transparency)) +
         EncodePngChunk("IDAT", Compress(rows)) + EncodePngChunk("IEND", "");
}

std::string Bmp::Encode() const {
  const size_t rows_at = 54 + palette.size();
  return "BM" + EncodeLittleEndian(rows_at + rows.size()) +
         EncodeLittleEndian(0) + EncodeLittleEndian(rows_at) +
         EncodeLittleEndian(40) + EncodeLittleEndian(width) +
         EncodeLittleEndian(height) + EncodeLittleEndian(1, 2) +
         EncodeLittleEndian(depth, 2) + std::string(24, '\0') + palette + rows;
}

}  // namespace replan::samples
