#include <array>
#include <atomic>
#include <cstdlib>

#include "client/navigator.h"
#include "tests/server/model.h"
#include "tests/server/replicas.h"

// Three replicas serve writers, planners and vehicles that drive with the
// client library, while the replicas and the database stop and restart.
namespace replan::server_test {
namespace {

constexpr int kReplicas = 3;
constexpr int kVehiclesPerBackend = 16;

// A route, to be checked against the model once all changes are acknowledged.
struct ObservedRoute {
  v1::Route route;
  ModelTrip trip;
};

class ReplicaFleet : public ::testing::Test {
 protected:
  ReplicaFleet() {
    for (int i = 0; i < kReplicas; ++i) {
      nodes_[i] = std::make_unique<Node>(database_.GetUri());
      addresses_[i] = nodes_[i]->process().address();
    }
    (void)nodes_[0]->CreateMap(model_.MakeMapRequest()).value();
  }

  void Restart(int i) {
    nodes_[i].reset();
    nodes_[i] = std::make_unique<Node>(
        database_.GetUri(), std::vector{"--listen=" + addresses_[i]});
  }

  // Retries on one replica after another. Returns whether it had to.
  template <typename Call>
  bool CallWithRetry(std::unique_ptr<Api>& api, int& replica,
                     const Call& call) {
    for (bool retried = false;; retried = true) {
      if (!api) api = std::make_unique<Api>(addresses_[++replica % kReplicas]);
      const absl::Status status = call(*api);
      if (status.ok()) return retried;
      // gRPC cancels what reaches a server during its shutdown.
      EXPECT_TRUE(absl::IsUnavailable(status) || absl::IsCancelled(status))
          << status;
      api.reset();
      std::this_thread::sleep_for(milliseconds(20));
    }
  }

  // Changes costs on one replica, and plans at once on another.
  void RunWriter(int layer, const std::stop_token& stop) {
    std::mt19937 random(layer);
    std::unique_ptr<Api> writer;
    std::unique_ptr<Api> reader;
    int writes_to = layer;
    int reads_from = layer + 1;
    uint64_t revision = 0;
    while (!stop.stop_requested()) {
      const ModelChange change = FleetModel::RandomChange(layer, random);
      const uint64_t before = revision;
      const bool retried = CallWithRetry(writer, writes_to, [&](Api& api) {
        const auto response = api.UpdateCosts(change.FormatRequest());
        if (response.ok()) revision = response->revision();
        return response.status();
      });
      EXPECT_GT(revision, before);
      model_.Acknowledge(change, revision, retried ? before : revision);

      const ModelTrip trip{static_cast<int>(random() % FleetModel::kNodes),
                           static_cast<int>(random() % FleetModel::kNodes)};
      if ((reads_from - writes_to) % kReplicas == 0) reader.reset();
      CallWithRetry(reader, reads_from, [&](Api& api) {
        const auto response = api.Plan(absl::StrFormat(
            "map: 'm' start { node: '%d' } goals { node: '%d' }", trip.position,
            trip.goal));
        if (!response.ok()) return response.status();
        EXPECT_GE(response->route().map_revision(), revision);
        RecordRoute(response->route(), trip);
        return absl::OkStatus();
      });
      ++progress_[layer];
      std::this_thread::sleep_for(milliseconds(10));
    }
  }

  // One backend, which prefers its own replica. Half of its vehicles are
  // stationary, so their routes come only from the store and from pushes.
  void Drive(int number, const std::stop_token& stop) {
    std::string target = "ipv4:";
    for (int i = 0; i < kReplicas; ++i) {
      absl::StrAppend(&target, i > 0 ? "," : "",
                      addresses_[(number + i) % kReplicas]);
    }
    const auto navigator =
        client::Navigator::Open({.address = target},
                                {.max_backoff = absl::Milliseconds(200)})
            .value();
    std::mt19937 random(100 + number);
    std::map<std::string, ModelVehicle> vehicles;
    // A change that was acknowledged before an update must show in its answer.
    std::map<std::string, uint64_t> due;
    const auto listen = [&] {
      const auto event = navigator->Next(absl::Milliseconds(3));
      if (!event.ok()) return false;
      ModelVehicle& vehicle = vehicles.at(event->session());
      vehicle.HandleEvent(*event);
      RecordRoute(vehicle.route, vehicle.trips.at(vehicle.sequence - 1));
      if (vehicle.answered()) {
        EXPECT_GE(vehicle.route.map_revision(), due[event->session()]);
      }
      return true;
    };
    for (int round = 0; !stop.stop_requested(); ++round) {
      const int index = round < kVehiclesPerBackend
                            ? round
                            : random() % (kVehiclesPerBackend / 2);
      const std::string name = absl::StrCat(number, "-", index);
      if (ModelVehicle& vehicle = vehicles[name]; vehicle.answered()) {
        due[name] = model_.last_revision();
        EXPECT_THAT(navigator->Send(
                        vehicle.Drive(name, index, /*must_move=*/true, random)),
                    Succeeds());
        ++progress_[FleetModel::kWriters + number];
      }
      while (listen()) {
      }
    }
    EXPECT_TRUE(WaitUntil([&] {
      while (listen()) {
      }
      return std::ranges::all_of(vehicles, [&](const auto& entry) {
        const ModelVehicle& vehicle = entry.second;
        return vehicle.answered() &&
               model_.CheckOptimal(vehicle.route, vehicle.trips.back(),
                                   model_.last_revision());
      });
    })) << "backend "
        << number << " was left with a stale route";
    const std::lock_guard lock(mutex_);
    finished_.merge(vehicles);
  }

  void RecordRoute(const v1::Route& route, const ModelTrip& trip) {
    const std::lock_guard lock(mutex_);
    observed_routes_.push_back({route, trip});
  }

  // Until every writer and every backend has made more progress.
  void WaitForProgress() {
    constexpr int kSteps = 25;
    std::vector<int> before(progress_.begin(), progress_.end());
    for (size_t i = 0; i < before.size(); ++i) {
      EXPECT_TRUE(
          WaitUntil([&] { return progress_[i] >= before[i] + kSteps; }));
    }
  }

  void CheckFinalState(Api& api) {
    const auto listing = api.ListChanges("map: 'm'").value();
    std::vector<std::string> changes;
    for (const v1::Change& change : listing.changes()) {
      changes.push_back(change.ShortDebugString());
    }
    std::vector<std::string> expected = model_.ListActiveChanges();
    std::ranges::sort(changes);
    std::ranges::sort(expected);
    EXPECT_EQ(changes, expected);
    EXPECT_EQ(listing.revision(), model_.last_revision());
    for (const auto& [name, vehicle] : finished_) {
      EXPECT_TRUE(model_.CheckOptimal(
          api.GetSession("name: '" + name + "'").value().route(),
          vehicle.trips.back(), model_.last_revision()))
          << name;
    }
  }

  PostgresProcess database_;
  std::array<std::unique_ptr<Node>, kReplicas> nodes_;
  std::array<std::string, kReplicas> addresses_;
  FleetModel model_{8};
  std::array<std::atomic<int>, FleetModel::kWriters + kReplicas> progress_{};
  std::mutex mutex_;
  std::vector<ObservedRoute> observed_routes_;
  std::map<std::string, ModelVehicle> finished_;
};

// REPLAN_UPHEAVALS sets the number of rounds of all faults.
TEST_F(ReplicaFleet, SurvivesAKillADatabaseCrashAndARollingRestart) {
  const char* setting = std::getenv("REPLAN_UPHEAVALS");
  const int rounds = setting != nullptr ? std::stoi(setting) : 1;
  {
    // The writers stop first, so that the backends wait for the final costs.
    std::array<std::jthread, kReplicas> backends;
    std::array<std::jthread, FleetModel::kWriters> writers;
    for (int i = 0; i < kReplicas; ++i) {
      backends[i] = std::jthread(
          [this, i](const std::stop_token& stop) { Drive(i, stop); });
    }
    for (int i = 0; i < FleetModel::kWriters; ++i) {
      writers[i] = std::jthread(
          [this, i](const std::stop_token& stop) { RunWriter(i, stop); });
    }
    for (int round = 0; round < rounds; ++round) {
      const int killed = round % kReplicas;
      WaitForProgress();
      nodes_[killed]->process().Stop(SIGKILL);
      WaitForProgress();
      database_.Stop(round % 2 == 0 ? SIGQUIT : SIGINT);
      database_.Start();
      WaitForProgress();
      for (int i = 0; i < kReplicas; ++i) {
        Restart((killed + i) % kReplicas);
        WaitForProgress();
      }
    }
  }
  for (const ObservedRoute& seen : observed_routes_) {
    ASSERT_TRUE(
        model_.CheckOptimal(seen.route, seen.trip, seen.route.map_revision()));
  }
  EXPECT_EQ(finished_.size(), kReplicas * kVehiclesPerBackend);
  for (const auto& node : nodes_) CheckFinalState(*node);
  RecordProperty("routes", static_cast<int>(observed_routes_.size()));
  RecordProperty("revisions", static_cast<int>(model_.last_revision()));
}

}  // namespace
}  // namespace replan::server_test
