#ifndef REPLAN_BENCH_INPUTS_H_
#define REPLAN_BENCH_INPUTS_H_

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/formats/trace.h"
#include "core/map/map.h"

// The benchmark's inputs. They are read from the directory `data`, which has
// movingai/, traces/, ros/ and dimacs/, or are generated if `data` is empty.
namespace replan::bench {

struct Workload {
  std::shared_ptr<const Map> map;
  Trace trace;
  std::optional<Vehicle> vehicle;
};

// Loaded lazily, after filtering by name, since loading may take seconds.
struct Input {
  std::string name;
  std::function<Workload()> load;
};

// Named for the scenario and the map, such as "near-brc202d".
std::vector<Input> ListGridTraces(const std::filesystem::path& data);
// Obstacles ahead of a vehicle with a radius and Nav2's default inflation.
Input MakeInflatedTrace(const std::filesystem::path& data);
// Trips of one step: every `stride`th problem of each .scen file.
std::vector<Input> ListProblemSets(const std::filesystem::path& data,
                                   int stride);
// Graphs of about 250,000 nodes.
std::vector<Input> ListLaneTraces(const std::filesystem::path& data);
// Uniform grids, with no trace.
std::vector<Input> ListFleetMaps(const std::filesystem::path& data);

}  // namespace replan::bench

#endif  // REPLAN_BENCH_INPUTS_H_
