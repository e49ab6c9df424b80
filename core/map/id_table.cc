#include "core/map/id_table.h"

#include <bit>
#include <charconv>
#include <utility>

#include "absl/hash/hash.h"
#include "core/base/text.h"

namespace replan {
namespace {

// Only the spelling that std::to_string gives: "07" is another name than "7".
std::optional<uint32_t> ParseCanonicalNumber(std::string_view name) {
  if (name.size() > 1 && name[0] == '0') return std::nullopt;
  uint32_t number = 0;
  const auto [stop, error] =
      std::from_chars(name.data(), name.data() + name.size(), number);
  if (error != std::errc() || stop != name.data() + name.size())
    return std::nullopt;
  return number;
}

}  // namespace

IdTable IdTable::MakeConsecutive(uint32_t first, uint32_t count) {
  IdTable table;
  table.first_number_ = first;
  table.size_ = count;
  return table;
}

bool IdTable::Add(std::string_view name, IdEquality equality) {
  if (consecutive()) {
    const std::optional<uint32_t> number = ParseCanonicalNumber(name);
    if (number && size_ == 0) first_number_ = *number;
    if (number == first_number_ + size_) {
      ++size_;
      return true;
    }
    StoreNumbers();
  }
  const size_t slot = FindSlot(name);
  if (slots_[slot] != kEmptySlot) return false;
  std::optional<std::string> normalized = NormalizeId(name);
  if (equality == IdEquality::kNfc &&
      (normalized ? FindNormalized(*normalized) : FindAlias(name))) {
    return false;
  }
  if (normalized) aliases_.emplace(*std::move(normalized), size_);
  slots_[slot] = size_++;
  arena_.append(name);
  ends_.push_back(arena_.size());
  if (size_ > slots_.size() / 2) Rehash();
  return true;
}

std::optional<uint32_t> IdTable::Find(std::string_view name,
                                      IdEquality equality) const {
  if (consecutive()) {
    const std::optional<uint32_t> number = ParseCanonicalNumber(name);
    if (!number || *number - first_number_ >= size_) return std::nullopt;
    return static_cast<uint32_t>(*number - first_number_);
  }
  const std::optional<uint32_t> index = FindBytes(name);
  if (index || equality == IdEquality::kBytes) return index;
  const std::optional<std::string> normalized = NormalizeId(name);
  return normalized ? FindNormalized(*normalized) : FindAlias(name);
}

std::optional<uint32_t> IdTable::FindBytes(std::string_view name) const {
  const uint32_t index = slots_[FindSlot(name)];
  if (index == kEmptySlot) return std::nullopt;
  return index;
}

std::optional<uint32_t> IdTable::FindAlias(std::string_view name) const {
  if (aliases_.empty()) return std::nullopt;
  const auto found = aliases_.find(ToAbsl(name));
  if (found == aliases_.end()) return std::nullopt;
  return found->second;
}

std::optional<uint32_t> IdTable::FindNormalized(
    std::string_view normalized) const {
  const std::optional<uint32_t> index = FindBytes(normalized);
  return index ? index : FindAlias(normalized);
}

std::string IdTable::GetName(uint32_t index) const {
  return consecutive() ? std::to_string(first_number_ + index)
                       : std::string(GetStoredName(index));
}

std::string_view IdTable::GetStoredName(uint32_t index) const {
  const size_t begin = index == 0 ? 0 : ends_[index - 1];
  return {arena_.data() + begin, ends_[index] - begin};
}

size_t IdTable::FindSlot(std::string_view name) const {
  const size_t mask = slots_.size() - 1;
  size_t slot = absl::Hash<std::string_view>()(name) & mask;
  while (slots_[slot] != kEmptySlot && GetStoredName(slots_[slot]) != name) {
    slot = (slot + 1) & mask;
  }
  return slot;
}

void IdTable::StoreNumbers() {
  for (uint32_t index = 0; index < size_; ++index) {
    arena_.append(GetName(index));
    ends_.push_back(arena_.size());
  }
  Rehash();
}

void IdTable::Rehash() {
  slots_.assign(std::bit_ceil(2 * size_t{size_} + 8), kEmptySlot);
  for (uint32_t index = 0; index < size_; ++index) {
    slots_[FindSlot(GetStoredName(index))] = index;
  }
}

}  // namespace replan
