#ifndef REPLAN_TESTS_CORE_FORMATS_IMPORT_SUPPORT_H_
#define REPLAN_TESTS_CORE_FORMATS_IMPORT_SUPPORT_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "core/formats/import.h"
#include "core/model/route.h"
#include "core/model/trip.h"
#include "tests/core/formats/encode.h"
#include "tests/core/formats/samples.h"

namespace replan {

// Throws, which fails the test, if the files are refused.
ImportedMap ImportOrThrow(const std::vector<MapFile>& files);
// The error's message, or "accepted".
std::string GetErrorMessage(const std::vector<MapFile>& files);
// Throws if `from` is not in the text.
std::string ReplaceText(std::string text, const std::string& from,
                        const std::string& to);

// One line for each edge, "id: from > to = cost", or each row of cells.
std::vector<std::string> FormatMapLines(const ImportedMap& imported);
std::string JoinNotes(const ImportedMap& imported);

// Plans on the map with the layers that came with it.
Route PlanOn(const ImportedMap& imported, const Trip& trip);
// The optimal cost between two nodes, or -1 if there is no route.
double GetOptimalCost(const ImportedMap& imported, const std::string& from,
                      const std::string& to, const Vehicle& vehicle = {});

}  // namespace replan

#endif  // REPLAN_TESTS_CORE_FORMATS_IMPORT_SUPPORT_H_
