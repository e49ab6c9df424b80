// Prints the cost of a route along a map file's middle aisle, without a server.

#include <filesystem>
#include <iostream>
#include <memory>

#include "core/base/status_macros.h"
#include "core/formats/import.h"
#include "core/planner/planner.h"

namespace {

absl::StatusOr<replan::Route> PlanOn(const std::filesystem::path& path) {
  REPLAN_ASSIGN_OR_RETURN(const auto files, replan::ReadMapFiles({&path, 1}));
  REPLAN_ASSIGN_OR_RETURN(const auto imported, replan::ImportMap(files));
  const auto map = std::make_shared<replan::LiveMap>(imported.map);
  const replan::Location start{replan::Cell{2, 8}};
  const replan::Location goal{replan::Cell{73, 8}};
  REPLAN_ASSIGN_OR_RETURN(
      const auto planner,
      replan::Planner::Create(map, {.position = start, .goals = {goal}}));
  return planner->Plan();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const auto route = PlanOn(argv[1]);
  if (!route.ok()) {
    std::cerr << route.status() << '\n';
    return 1;
  }
  std::cout << route->cost << '\n';
}
