#ifndef REPLAN_TESTS_SERVER_HISTORY_LAYOUTS_H_
#define REPLAN_TESTS_SERVER_HISTORY_LAYOUTS_H_

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>
#include <string>
#include <vector>

#include "tests/server/history_model.h"

// Small random layouts for the history test.
namespace replan::server_test::history {

inline constexpr const char* kMapName = "m";

// Gives the same values for a seed with every standard library.
class RandomSource {
 public:
  explicit RandomSource(uint64_t seed) : engine_(seed) {}

  // Both bounds are inclusive.
  int DrawInteger(int low, int high) {
    return low + static_cast<int>(engine_() % (high - low + 1));
  }
  bool DrawChance(int percent) { return DrawInteger(0, 99) < percent; }
  template <typename Items>
  const auto& DrawItem(const Items& items) {
    return items[DrawInteger(0, static_cast<int>(std::size(items)) - 1)];
  }
  template <typename Value>
  Value DrawValue(std::initializer_list<Value> values) {
    return DrawItem(std::vector(values));
  }

 private:
  std::mt19937_64 engine_;
};

void SetPoint(Vector2 value, v1::Point& point);

// A grid or a graph, followed by edited versions of it to replace it with.
std::vector<Layout> GenerateLayouts(RandomSource& random);

// One line for each row of a grid, from y = 0, or for each edge and station.
std::string FormatLayout(const Layout& layout);

}  // namespace replan::server_test::history

#endif  // REPLAN_TESTS_SERVER_HISTORY_LAYOUTS_H_
