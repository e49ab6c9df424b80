#include "core/base/text.h"

#include <utf8proc.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>

#include "absl/strings/escaping.h"

namespace replan {
namespace {

struct CodePoint {
  uint32_t value = 0;
  // 0 if the text does not start with a valid code point.
  size_t bytes = 0;
};

CodePoint DecodeFirstCodePoint(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  const auto bytes = static_cast<size_t>(std::countl_one(lead));
  if (bytes == 0) return {lead, 1};
  if (bytes == 1 || bytes > std::min<size_t>(4, text.size())) return {};
  uint32_t value = lead & (0x7FU >> bytes);
  for (const char next : text.substr(1, bytes - 1)) {
    if ((next & 0xC0) != 0x80) return {};
    value = value << 6 | (next & 0x3F);
  }
  constexpr uint32_t kMinValueByLength[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = value >= 0xD800 && value <= 0xDFFF;
  if (value < kMinValueByLength[bytes] || value > 0x10FFFF || surrogate)
    return {};
  return {value, bytes};
}

}  // namespace

bool IsUtf8(std::string_view text) {
  while (!text.empty()) {
    const size_t bytes = DecodeFirstCodePoint(text).bytes;
    if (bytes == 0) return false;
    text.remove_prefix(bytes);
  }
  return true;
}

std::optional<std::string> NormalizeId(std::string_view id) {
  // Reordering combining marks takes quadratic time.
  constexpr size_t kMaxBytes = 1024;
  // The lead byte of U+0300. Text below that code point is already in NFC.
  constexpr uint8_t kFirstCombiningLeadByte = 0xCC;
  if (id.size() > kMaxBytes || std::ranges::all_of(id, [](uint8_t byte) {
        return byte < kFirstCombiningLeadByte;
      })) {
    return std::nullopt;
  }
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t size = utf8proc_map(
      reinterpret_cast<const utf8proc_uint8_t*>(id.data()), std::ssize(id),
      &bytes,
      static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  const std::unique_ptr<void, void (*)(void*)> owner(bytes, &std::free);
  if (size == UTF8PROC_ERROR_NOMEM) throw std::bad_alloc();
  if (size < 0) return std::nullopt;
  const std::string_view normalized(reinterpret_cast<const char*>(bytes), size);
  if (normalized == id) return std::nullopt;
  return std::string(normalized);
}

std::string MakePrintable(std::string_view text, size_t max_bytes) {
  std::string result;
  while (!text.empty() && result.size() < max_bytes) {
    const auto [value, bytes] = DecodeFirstCodePoint(text);
    const std::string_view piece = text.substr(0, std::max<size_t>(bytes, 1));
    const bool control = value < 0x20 || (value >= 0x7F && value < 0xA0);
    result += control ? absl::CHexEscape(ToAbsl(piece)) : std::string(piece);
    text.remove_prefix(piece.size());
  }
  return text.empty() ? result : result + "...";
}

std::string QuoteText(std::string_view text) {
  return '"' + MakePrintable(text) + '"';
}

}  // namespace replan
