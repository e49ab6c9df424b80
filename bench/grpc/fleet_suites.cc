// The suites that `replan simulate` drives.

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "bench/generate_maps.h"
#include "bench/grpc/processes.h"
#include "bench/grpc/suites.h"
#include "bench/measure.h"
#include "bench/table.h"

namespace replan::bench {
namespace {

// 2,000 vehicles on a warehouse of 1.7 million cells, with ten shared changes a
// second.
class Simulation {
 public:
  explicit Simulation(const Run& run)
      : name_(run.data.empty() ? "generated_warehouse" : "nav2_warehouse"),
        map_(run.data / "movingai/nav2_warehouse.map") {
    if (!run.data.empty()) return;
    Random random(1);
    map_ = directory_ / "warehouse.map";
    SaveGrid(GenerateWarehouse(1000, 1700, 40, random), map_);
  }

  const std::string& name() const { return name_; }

  nlohmann::json RunAgainst(const Server& server, int seconds,
                            const std::string& pace) const {
    Program client("replan",
                   {"--server", server.address(), "simulate", map_,
                    "--vehicles=2000", "--change-rate=10", pace,
                    absl::StrCat("--duration=", seconds, "s"), "--json"});
    const std::string text = client.ReadAll();
    auto report = nlohmann::json::parse(text, nullptr, false);
    if (!report.is_object() || report.at("errors") != 0) {
      Fail("the simulation went wrong: " + text);
    }
    return report;
  }

 private:
  ScratchDirectory directory_;
  std::string name_;
  std::string map_;
};

const char* GetStoreName(Store store) {
  return store == Store::kMemory ? "memory" : "sqlite";
}

}  // namespace

void MeasureThroughput(Run& run) {
  constexpr int kSeconds = 4;
  const Simulation simulation(run);
  struct Rates {
    Store store;
    Samples per_second;
  };
  Rates rates[] = {{Store::kMemory}, {Store::kSqlite}};
  for (int pass = 0; pass < 2 * run.repeat; ++pass) {
    for (auto& [store, per_second] : rates) {
      per_second.Add(
          simulation.RunAgainst(Server(store), kSeconds, "--flat-out")
              .at("updates_per_second"));
    }
  }
  const Table table(
      absl::StrCat("Updates a second from 2,000 vehicles at full speed on ",
                   simulation.name(), ", in alternating runs of ", kSeconds,
                   " s."),
      {"Store", "Mean", "Lowest", "Highest"});
  for (const auto& [store, per_second] : rates) {
    table.PrintRow({GetStoreName(store), FormatNumber(per_second.Mean()),
                    FormatNumber(per_second.Percentile(0)),
                    FormatNumber(per_second.Percentile(100))});
    run.Record("throughput", simulation.name(), GetStoreName(store),
               1e6 / per_second.Mean());
  }
}

void MeasureLoad(Run& run) {
  const Simulation simulation(run);
  const Server server(Store::kSqlite);
  const nlohmann::json report =
      simulation.RunAgainst(server, run.seconds, "--report-rate=10");
  const Table table(
      absl::StrCat("2,000 vehicles on ", simulation.name(),
                   " with SQLite: 10 positions a second from each, and 10 "
                   "shared changes a second."),
      {{"Metric", 24}, "Value"});
  const auto add = [&](const std::string& metric, double value) {
    table.PrintRow({metric, FormatNumber(value)});
    run.Record("load", simulation.name(), metric, value);
  };
  add("seconds", run.seconds);
  add("updates-per-second", report.at("updates_per_second"));
  for (const auto& [key, prefix] :
       {std::pair{"latency", "update"}, {"push_latency", "push"}}) {
    if (report.at(key).is_null()) continue;
    add(absl::StrCat(prefix, "-p50-us"), report.at(key).at("p50_us"));
    add(absl::StrCat(prefix, "-p99-us"), report.at(key).at("p99_us"));
  }
  const nlohmann::json& backlog = report.at("backlog");
  add("backlog-early", backlog.at("early"));
  add("backlog-late", backlog.at("late"));
  add("backlog-growing", backlog.at("growing") == true ? 1 : 0);
  add("server-peak-mib", server.GetPeakMebibytes());
}

}  // namespace replan::bench
