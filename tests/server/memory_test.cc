// --search-memory-mb, and its default.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <future>
#include <string>
#include <vector>

#include "server/base/memory_limit.h"
#include "tests/server/harness.h"
#include "tests/server/warehouse_map.h"

namespace replan::server_test {
namespace {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kIsSanitized = true;
#else
constexpr bool kIsSanitized = false;
#endif

class MemoryCap : public ServerTest {
 protected:
  static constexpr double kMib = 1 << 20;

  double GetPeakResidentMib() const {
    std::ifstream status(absl::StrCat("/proc/", server_->pid(), "/status"));
    for (std::string word; status >> word && word != "VmHWM:";) {
    }
    double kibibytes = 0;
    EXPECT_TRUE(status >> kibibytes);
    return kibibytes / 1024;
  }
  // Under a sanitizer, resident memory is mostly the sanitizer's.
  void ExpectPeakResidentMibBelow(double max_mib) const {
    RecordProperty("peak_resident_mib", static_cast<int>(GetPeakResidentMib()));
    if (!kIsSanitized) {
      EXPECT_LT(GetPeakResidentMib(), max_mib);
    }
  }
  double GetMib(const std::string& use) const {
    return GetMetric(absl::StrCat("replan_memory_bytes{use=\"", use, "\"}")) /
           kMib;
  }
  bool WaitUntilPrepared() {
    return WaitUntil(
        [&] { return api_->GetMap("name: 'm'").value().map().prepared(); });
  }

  static std::string MakeSession(const std::string& name, int side,
                                 double radius) {
    return absl::StrFormat(
        "session: '%s' map: 'm' position { cell { x: 40 y: 40 } } "
        "goals { cell { x: %d y: %d } } "
        "options { vehicle { radius: %f inflation_radius: 1 } }",
        name, side - 40, side - 40, radius);
  }
  // Without a heuristic, each leg searches much of a 1000 x 1000 grid.
  static std::string MakeViaTrip(const std::string& algorithm, int via_count) {
    std::string trip = absl::StrCat("goals { cell { x: 1 } } options { ",
                                    "algorithm: ALGORITHM_", algorithm, " }");
    for (int i = 0; i < via_count; ++i) {
      absl::StrAppendFormat(&trip, " via { cell { x: %d y: %d } }",
                            i % 2 == 0 ? 300 : 100, 400 + i);
    }
    return trip;
  }
};

TEST_F(MemoryCap, ALargeGridWithThreeVehicleSizesFitsInOneGibibyte) {
  if (kIsSanitized) GTEST_SKIP() << "a sanitizer distorts resident memory";
  StartWith(MakeWarehouseMap(4000), {"--search-memory-mb=256"});
  const auto stream = api_->Navigate();
  for (const double radius : {0.2, 0.3, 0.4}) {
    EXPECT_EQ(
        stream->SendAndReceive(MakeSession(absl::StrCat(radius), 4000, radius))
            .route()
            .outcome(),
        v1::OUTCOME_FOUND);
  }
  EXPECT_TRUE(WaitUntilPrepared());
  EXPECT_GT(GetMib("fields"), 150);
  api_->Change("cells { y: 2000 width: 4000 } blocked: true");
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(stream->Next().route().outcome(), v1::OUTCOME_NO_ROUTE);
  }
  ExpectPeakResidentMibBelow(600);

  // A change to every cell replaces each field, rather than adding to it.
  api_->Change("layer: 'slow' cells { width: 4000 height: 4000 } factor: 2");
  for (const char* name : {"0.2", "0.3", "0.4"}) {
    EXPECT_THAT(api_->Update(absl::StrCat("session: '", name,
                                          "' goals { cell { x: 50 y: 40 } }"))
                    .value(),
                Costs(1));
  }
  EXPECT_LT(GetMib("fields"), 256);
  ExpectPeakResidentMibBelow(900);
}

TEST_F(MemoryCap, AVehicleWhoseFieldCannotFitIsRefused) {
  // Each field takes about 4 MiB.
  StartWith(MakeWarehouseMap(1000), {"--search-memory-mb=8"});
  ASSERT_THAT(api_->Update(MakeSession("a", 1000, 0.2)), Succeeds());
  EXPECT_THAT(api_->Update(MakeSession("b", 1000, 0.3)),
              Fails(Code::kResourceExhausted, "--search-memory-mb"));
  ASSERT_THAT(api_->DeleteSession("name: 'a'"), Succeeds());
  EXPECT_TRUE(WaitUntil(
      [&] { return api_->Update(MakeSession("b", 1000, 0.3)).ok(); }));
}

TEST_F(MemoryCap, LandmarksThatAnIdleSessionReferencesAreEvictedForASearch) {
  // Landmarks take 32 MiB, and the search 23.
  StartWith(MakeRandomCostMap(1000), {"--search-memory-mb=52"});
  ASSERT_TRUE(WaitUntilPrepared());
  ASSERT_GT(GetMib("heuristics"), 30);
  ASSERT_THAT(api_->Update("session: 'idle' map: 'm' position { cell {} } "
                           "goals { cell { x: 9 } }"),
              Succeeds());
  const std::string trip = "start { cell {} } goals { cell { x: 999 y: 999 } }";
  const double expected_cost = api_->Route(trip).cost();
  EXPECT_THAT(api_->Route(trip + "options { algorithm: ALGORITHM_D_STAR }"),
              Costs(expected_cost));
  EXPECT_TRUE(WaitUntil(
      [&] { return GetMib("heuristics") + GetMib("transient") == 0; }));
  EXPECT_TRUE(WaitUntil([&] { return GetMib("heuristics") > 30; }));
}

TEST_F(MemoryCap, OneTripWithManyViaPointsStaysWithinTheCap) {
  StartWith(MakeRandomCostMap(1000), {"--search-memory-mb=32"});
  const double expected_cost =
      api_->Route("start { cell {} }" + MakeViaTrip("A_STAR", 30)).cost();
  const double initial_mib = GetPeakResidentMib();
  const std::string trip = MakeViaTrip("D_STAR", 30);
  EXPECT_THAT(api_->Route("start { cell {} }" + trip), Costs(expected_cost));
  EXPECT_THAT(
      api_->Update("session: 'v' map: 'm' position { cell {} }" + trip).value(),
      Costs(expected_cost));
  // The allocator keeps some of what is freed.
  ExpectPeakResidentMibBelow(initial_mib + 2 * 32);
}

TEST_F(MemoryCap, ConcurrentSearchesAreSerializedToStayWithinTheCap) {
  StartWith(MakeRandomCostMap(600), {"--search-memory-mb=8", "--workers=8"});
  const std::string trip = "start { cell {} } goals { cell { x: 599 y: 599 } }";
  const double expected_cost = api_->Route(trip).cost();
  std::vector<std::future<v1::Route>> routes(8);
  for (auto& route : routes) {
    route = std::async(std::launch::async, [&] {
      return api_->Route(trip + "options { algorithm: ALGORITHM_DIJKSTRA }");
    });
  }
  double peak_mib = 0;
  for (auto& route : routes) {
    while (route.wait_for(milliseconds(5)) != std::future_status::ready) {
      peak_mib = std::max(peak_mib, GetMib("search"));
    }
    EXPECT_THAT(route.get(), Costs(expected_cost));
  }
  // Each takes 6 MiB.
  EXPECT_GT(peak_mib, 0);
  EXPECT_LT(peak_mib, 16);
}

TEST_F(MemoryCap, ASearchThatCannotFitEndsButTheDefaultAlgorithmAnswers) {
  StartWith(MakeRandomCostMap(1200), {"--search-memory-mb=1"});
  const std::string goal = "goals { cell { x: 1199 y: 1199 } }";
  const std::string dijkstra = "options { algorithm: ALGORITHM_DIJKSTRA }";
  for (const v1::Route& route :
       {api_->Route(absl::StrCat("start { cell {} }", goal, dijkstra)),
        api_->Update(absl::StrCat("session: 'v' map: 'm' position { cell {} }",
                                  goal, dijkstra))
            .value()
            .route()}) {
    EXPECT_EQ(route.outcome(), v1::OUTCOME_BUDGET_EXHAUSTED);
    EXPECT_THAT(route.diagnosis().message(), HasSubstr("--search-memory-mb"));
  }
  const v1::Route route = api_->Route("start { cell {} }" + goal);
  ASSERT_EQ(route.outcome(), v1::OUTCOME_FOUND);
  EXPECT_THAT(api_->Update("session: 'v' options {}").value(),
              Costs(route.cost()));
  EXPECT_NEAR(
      api_->CostMatrix("map: 'm' starts { cell {} }" + goal).value().costs(0),
      route.cost(), 1e-4 * route.cost());
}

class UsableMemory : public ::testing::Test {
 protected:
  void WriteFile(const std::string& path, const std::string& text) const {
    const std::filesystem::path file = root_directory_ / path;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file) << text << '\n';
  }
  size_t GetBytes() const {
    return server::GetUsableMemoryBytes(root_directory_ / "");
  }

  const TemporaryDirectory root_directory_;
};

TEST_F(UsableMemory, IsTheMinimumLimitOfAV2CgroupAndItsAncestors) {
  const size_t machine_bytes = GetBytes();
  WriteFile("proc/self/cgroup", "0::/system.slice/replan.service");
  WriteFile("sys/fs/cgroup/system.slice/replan.service/memory.max", "max");
  EXPECT_EQ(GetBytes(), machine_bytes);
  WriteFile("sys/fs/cgroup/system.slice/replan.service/memory.max", "3000");
  EXPECT_EQ(GetBytes(), 3000);
  WriteFile("sys/fs/cgroup/system.slice/memory.max", "2000");
  EXPECT_EQ(GetBytes(), 2000);
}

TEST_F(UsableMemory, IsTheRootLimitInACgroupNamespace) {
  WriteFile("proc/self/cgroup", "0::/");
  WriteFile("sys/fs/cgroup/memory.max", "1000");
  EXPECT_EQ(GetBytes(), 1000);
}

TEST_F(UsableMemory, IsTheV1LimitWhereverTheCgroupIsMounted) {
  const size_t machine_bytes = GetBytes();
  WriteFile("proc/self/cgroup", "5:cpu,cpuacct:/x\n4:memory:/docker/id\n0::/");
  const std::string file = "sys/fs/cgroup/memory/memory.limit_in_bytes";
  WriteFile(file, "9223372036854771712");
  EXPECT_EQ(GetBytes(), machine_bytes);
  WriteFile(file, "3000");
  EXPECT_EQ(GetBytes(), 3000);
  WriteFile("sys/fs/cgroup/memory/docker/id/memory.limit_in_bytes", "2000");
  EXPECT_EQ(GetBytes(), 2000);
}

}  // namespace
}  // namespace replan::server_test
