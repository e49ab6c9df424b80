#ifndef REPLAN_CORE_FORMATS_NOTES_H_
#define REPLAN_CORE_FORMATS_NOTES_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace replan {

// An import's assumptions and unsupported features, one note per message.
class Notes {
 public:
  void Add(std::string note);
  // Counts one more `id` that `message` applies to, unless it repeats the
  // previous id. The note reads `message: "first id" and 3 more`.
  void Count(std::string_view message, std::string_view id);
  // Adds `name` to the note `message: "a", "b"`, unless it is there already.
  void List(std::string_view message, std::string_view name);
  std::vector<std::string> Take() &&;

 private:
  struct Entry {
    std::string message;
    std::string first_id;
    std::string last_id;
    size_t count = 0;
    // Only for List.
    std::vector<std::string> names;
  };
  std::vector<Entry> entries_;
};

}  // namespace replan

#endif  // REPLAN_CORE_FORMATS_NOTES_H_
