#include "core/formats/notes.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/model/limits.h"

namespace replan {
namespace {

constexpr size_t kMaxListedNames = 24;

}  // namespace

void Notes::Add(std::string note) { entries_.push_back({std::move(note)}); }

void Notes::Count(std::string_view message, std::string_view id) {
  id = id.substr(0, limits::kIdBytes);
  for (Entry& entry : entries_) {
    if (entry.message == message) {
      entry.count += entry.last_id != id;
      entry.last_id = id;
      return;
    }
  }
  entries_.push_back({std::string(message), QuoteText(id), std::string(id), 1});
}

void Notes::List(std::string_view message, std::string_view name) {
  auto entry = std::ranges::find(entries_, message, &Entry::message);
  if (entry == entries_.end()) {
    entry = entries_.insert(entry, Entry{std::string(message)});
  }
  name = name.substr(0, limits::kIdBytes);
  std::vector<std::string>& names = entry->names;
  // One name over the limit records that there are more.
  if (names.size() <= kMaxListedNames &&
      std::find(names.begin(), names.end(), name) == names.end()) {
    names.emplace_back(name);
  }
}

std::vector<std::string> Notes::Take() && {
  std::vector<std::string> notes;
  for (Entry& entry : entries_) {
    std::string& note = notes.emplace_back(std::move(entry.message));
    for (size_t i = 0; i < entry.names.size(); ++i) {
      absl::StrAppend(
          &note, i == 0 ? ": " : ", ",
          i < kMaxListedNames ? QuoteText(entry.names[i]) : "and more");
    }
    if (entry.count > 0) absl::StrAppend(&note, ": ", entry.first_id);
    if (entry.count > 1) {
      absl::StrAppend(&note, " and ", entry.count - 1, " more");
    }
  }
  return notes;
}

}  // namespace replan
