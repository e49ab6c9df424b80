#ifndef REPLAN_CORE_FORMATS_SCENARIO_H_
#define REPLAN_CORE_FORMATS_SCENARIO_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/formats/import.h"
#include "core/model/geometry.h"

namespace replan {

// One line of a Moving AI .scen file.
struct ScenarioProblem {
  uint32_t bucket = 0;
  // As written, which may include directories.
  std::string map;
  // The expected map size; 0 if the file does not state it.
  uint32_t width = 0;
  uint32_t height = 0;
  Cell start;
  Cell goal;
  // Eight neighbours without corner cutting, rounded.
  double optimal_length = 0;
};

absl::StatusOr<std::vector<ScenarioProblem>> ParseScenario(const MapFile& file);

}  // namespace replan

#endif  // REPLAN_CORE_FORMATS_SCENARIO_H_
