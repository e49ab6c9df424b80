#include "bench/inputs.h"

#include <algorithm>
#include <utility>

#include "bench/generate_maps.h"
#include "bench/generate_traces.h"
#include "bench/measure.h"
#include "core/formats/import.h"
#include "core/formats/scenario.h"

namespace replan::bench {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kSeed = 1;

std::shared_ptr<const Map> LoadMap(const std::vector<fs::path>& paths) {
  return CheckOk(ImportMap(CheckOk(ReadMapFiles(paths)))).map;
}

std::vector<fs::path> ListFiles(const fs::path& directory,
                                const char* extension) {
  std::vector<fs::path> files;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(directory, error)) {
    if (entry.path().extension() == extension) files.push_back(entry.path());
  }
  if (files.empty())
    Fail(directory.string() + " has no " + extension + " files");
  std::ranges::sort(files);
  return files;
}

using MakeTrace = std::function<Trace(const Map&, Random&)>;

// Adds an input on each of the generated grids.
void AddGenerated(const std::string& prefix, const MakeTrace& make_trace,
                  std::vector<Input>& inputs) {
  for (const bool hall : {false, true}) {
    inputs.push_back(
        {prefix + (hall ? "generated_hall" : "generated_warehouse"), [=] {
           Random random(kSeed);
           auto map =
               CheckOk(MakeGrid(hall ? GenerateHall(1000, 1000, random)
                                     : GenerateWarehouse(500, 300, 3, random)));
           return Workload{map, make_trace(*map, random)};
         }});
  }
}

}  // namespace

std::vector<Input> ListGridTraces(const fs::path& data) {
  std::vector<Input> inputs;
  if (data.empty()) {
    for (const auto& [prefix, incidents] :
         {std::pair{"near-", Incidents::kNear},
          {"far-", Incidents::kFar},
          {"traffic-", Incidents::kTraffic}}) {
      const auto make_trace = [kind = incidents](const Map& map,
                                                 Random& random) {
        return GenerateGridTrace(map, kind, random);
      };
      AddGenerated(prefix, make_trace, inputs);
    }
    return inputs;
  }
  for (const fs::path& file : ListFiles(data / "traces", ".trace")) {
    inputs.push_back({file.stem(), [=] {
                        Trace trace =
                            CheckOk(ParseTrace(CheckOk(ReadFile(file))));
                        auto map = LoadMap({data / "movingai" / trace.map});
                        return Workload{map, std::move(trace)};
                      }});
  }
  return inputs;
}

Input MakeInflatedTrace(const fs::path& data) {
  const auto load = [=] {
    Random random(kSeed);
    const Vehicle vehicle{
        .radius = 0.3, .inflation_radius = 0.7, .cost_scaling = 3};
    auto map = data.empty()
                   ? CheckOk(MakeGrid(GenerateWarehouse(1200, 800, 40, random)))
                   : LoadMap({data / "ros/nav2_warehouse/warehouse.yaml"});
    return Workload{map,
                    GenerateGridTrace(*map, Incidents::kFar, random, vehicle),
                    vehicle};
  };
  return {
      data.empty() ? "inflated-generated_warehouse" : "inflated-nav2_warehouse",
      load};
}

std::vector<Input> ListProblemSets(const fs::path& data, int stride) {
  std::vector<Input> inputs;
  if (data.empty()) {
    const auto make_trace = [stride](const Map& map, Random& random) {
      return GenerateProblems(map, 1000 / stride, random);
    };
    AddGenerated("", make_trace, inputs);
    return inputs;
  }
  for (const fs::path& file : ListFiles(data / "movingai", ".scen")) {
    const auto problems = CheckOk(ParseScenario(CheckOk(ReadFile(file))));
    const fs::path map = fs::path(problems.at(0).map).filename();
    Trace trace;
    for (size_t i = 0; i < problems.size(); i += stride) {
      const Trip trip{.position = Location{problems[i].start},
                      .goals = {{problems[i].goal}}};
      trace.trips.push_back({{{trip, problems[i].optimal_length}}});
    }
    inputs.push_back(
        {map.stem(), [=] {
           return Workload{LoadMap({data / "movingai" / map}), trace};
         }});
  }
  return inputs;
}

std::vector<Input> ListLaneTraces(const fs::path& data) {
  const auto load = [=] {
    Random random(kSeed);
    auto map = data.empty() ? GenerateLanes(500, random)
                            : LoadMap({data / "dimacs/USA-road-d.NY.gr.gz",
                                       data / "dimacs/USA-road-d.NY.co.gz"});
    return Workload{map, GenerateLaneTrace(*map, random)};
  };
  return {{data.empty() ? "generated_lanes" : "new_york", load}};
}

std::vector<Input> ListFleetMaps(const fs::path& data) {
  std::vector<Input> inputs;
  if (data.empty()) {
    AddGenerated(
        "", [](const Map&, Random&) { return Trace(); }, inputs);
    return inputs;
  }
  for (const std::string name :
       {"warehouse_large", "brc202d", "Berlin_0_1024", "nav2_warehouse"}) {
    inputs.push_back({name, [=] {
                        return Workload{
                            LoadMap({data / "movingai" / (name + ".map")})};
                      }});
  }
  return inputs;
}

}  // namespace replan::bench
