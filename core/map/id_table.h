#ifndef REPLAN_CORE_MAP_ID_TABLE_H_
#define REPLAN_CORE_MAP_ID_TABLE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace replan {

enum class IdEquality : uint8_t {
  // Equal in Unicode Normalization Form C.
  kNfc,
  kBytes,
};

// Distinct names, numbered from 0 in the order they were added, and kept as
// they were spelled. While the names are consecutive decimal numbers, it stores
// and hashes nothing.
class IdTable {
 public:
  // The names "first", "first + 1" and so on.
  static IdTable MakeConsecutive(uint32_t first, uint32_t count);

  // Returns false, and adds nothing, if `name` already exists.
  bool Add(std::string_view name, IdEquality equality = IdEquality::kNfc);
  // Prefers the name with the same bytes.
  std::optional<uint32_t> Find(std::string_view name,
                               IdEquality equality = IdEquality::kNfc) const;
  std::string GetName(uint32_t index) const;
  uint32_t size() const { return size_; }

 private:
  static constexpr uint32_t kEmptySlot = UINT32_MAX;

  bool consecutive() const { return slots_.empty(); }
  std::string_view GetStoredName(uint32_t index) const;
  // The slot that holds the name, or the empty one where it belongs.
  size_t FindSlot(std::string_view name) const;
  std::optional<uint32_t> FindBytes(std::string_view name) const;
  // Looks `name` up among the NFC forms of the names that are not in NFC.
  std::optional<uint32_t> FindAlias(std::string_view name) const;
  // Finds a name whose NFC form is `normalized`.
  std::optional<uint32_t> FindNormalized(std::string_view normalized) const;
  void StoreNumbers();
  void Rehash();

  uint32_t size_ = 0;
  uint64_t first_number_ = 0;
  // The concatenated names, and the end offset of each.
  std::string arena_;
  std::vector<size_t> ends_;
  // Indices under linear probing; a power of two long, and at most half full.
  std::vector<uint32_t> slots_;
  // The index of each name that is not in NFC, by its NFC form.
  absl::flat_hash_map<std::string, uint32_t> aliases_;
};

}  // namespace replan

#endif  // REPLAN_CORE_MAP_ID_TABLE_H_
