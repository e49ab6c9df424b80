#ifndef REPLAN_CORE_FORMATS_IMPORT_RULES_H_
#define REPLAN_CORE_FORMATS_IMPORT_RULES_H_

#include <cstdint>

#include "core/map/id_table.h"

namespace replan {

// A store imports a map's source again at every start, and its changes and
// sessions refer to the ids and cells of the first import. So it must use the
// rules that accepted the source.
enum class ImportRules : uint8_t {
  kCurrent,
  // For sources in version 1 of the stored format. Accepts every file that was
  // accepted then, and gives the same ids and cells. The file's prohibitions
  // still apply where they change neither.
  kVersion1,
};

inline IdEquality GetIdEquality(ImportRules rules) {
  return rules == ImportRules::kCurrent ? IdEquality::kNfc : IdEquality::kBytes;
}

}  // namespace replan

#endif  // REPLAN_CORE_FORMATS_IMPORT_RULES_H_
