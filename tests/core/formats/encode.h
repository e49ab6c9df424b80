#ifndef REPLAN_TESTS_CORE_FORMATS_ENCODE_H_
#define REPLAN_TESTS_CORE_FORMATS_ENCODE_H_

#include <cstdint>
#include <initializer_list>
#include <string>

// Writes binary samples byte by byte, without the libraries that read them.
namespace replan::samples {

std::string MakeBytes(std::initializer_list<int> bytes);
std::string Gzip(const std::string& text);

struct Png {
  uint32_t width = 0;
  uint32_t height = 0;
  int depth = 8;
  int colour_type = 0;
  bool interlaced = false;
  // Each starts with its filter byte.
  std::string rows;
  std::string palette;
  std::string transparency;

  std::string Encode() const;
};

struct Bmp {
  int32_t width = 0;
  // Negative if the rows run from the top.
  int32_t height = 0;
  int depth = 24;
  // Each is padded to a multiple of four bytes.
  std::string rows;
  std::string palette;

  std::string Encode() const;
};

}  // namespace replan::samples

#endif  // REPLAN_TESTS_CORE_FORMATS_ENCODE_H_
