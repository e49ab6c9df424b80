#include "tests/server/model.h"

namespace replan::server_test {
namespace {

constexpr int kModelStreams = 3;
constexpr int kSessionsPerStream = 8;
constexpr int kModelRounds = 200;

// What one stream sent and received.
struct Transcript {
  std::map<std::string, ModelVehicle> vehicles;
  std::vector<v1::SessionEvent> events;
};

// The parameter is the seed, and picks the store.
class Model : public ServerTest, public ::testing::WithParamInterface<int> {
 protected:
  void RunWriter(int layer) {
    std::mt19937 random(GetParam() * 100 + layer);
    for (int round = 0; round < kModelRounds; ++round) {
      const ModelChange change = FleetModel::RandomChange(layer, random);
      model_.Acknowledge(
          change, api_->UpdateCosts(change.FormatRequest()).value().revision());
    }
  }

  // Half of the vehicles are stationary, and receive only pushed events.
  static void Drive(int number, Stream& stream, Transcript& transcript) {
    std::mt19937 random(GetParam() * 1000 + number);
    for (int round = 0; round < kModelRounds; ++round) {
      const int vehicle = round < kSessionsPerStream
                              ? round
                              : random() % (kSessionsPerStream / 2);
      const std::string name = absl::StrCat(number, "-", vehicle);
      stream.Send(transcript.vehicles[name].Drive(name, vehicle + 3 * number,
                                                  /*must_move=*/false, random));
      if (auto event = stream.Poll(milliseconds(random() % 2))) {
        transcript.events.push_back(*event);
      }
    }
  }

  void Check(Stream& stream, Transcript& transcript) const {
    const auto take = [&](const v1::SessionEvent& event) {
      ModelVehicle& vehicle = transcript.vehicles.at(event.session());
      vehicle.HandleEvent(event);
      EXPECT_TRUE(model_.CheckOptimal(vehicle.route,
                                      vehicle.trips.at(vehicle.sequence - 1),
                                      vehicle.route.map_revision()))
          << event.session();
    };
    const auto final = [&](const ModelVehicle& vehicle) {
      return model_.CheckOptimal(vehicle.route, vehicle.trips.back(),
                                 model_.last_revision());
    };
    for (const v1::SessionEvent& event : transcript.events) take(event);
    for (const auto& [name, vehicle] : transcript.vehicles) {
      while (!vehicle.answered() || !final(vehicle)) take(stream.Next());
    }
    while (const auto event = stream.Poll(milliseconds(100))) take(*event);
    for (const auto& [name, vehicle] : transcript.vehicles) {
      EXPECT_TRUE(final(vehicle)) << name;
    }
  }

  FleetModel model_{GetParam()};
};

INSTANTIATE_TEST_SUITE_P(, Model, ::testing::Range(0, 5));

TEST_P(Model, EveryRouteIsRightAtItsRevisionAndTheLastIsOptimal) {
  StartWith(model_.MakeMapRequest(), {"--workers=3", kLongStoreTimeout,
                                      GetStoreFlag(kStores[GetParam() % 3])});
  std::vector<std::unique_ptr<Stream>> streams;
  std::vector<Transcript> transcripts(kModelStreams);
  {
    std::vector<std::jthread> threads;
    for (int i = 0; i < kModelStreams; ++i) {
      Stream& stream = *streams.emplace_back(api_->Navigate());
      threads.emplace_back([&, i] { Drive(i, stream, transcripts[i]); });
    }
    for (int i = 0; i < FleetModel::kWriters; ++i) {
      threads.emplace_back([this, i] { RunWriter(i); });
    }
  }
  for (int i = 0; i < kModelStreams; ++i) Check(*streams[i], transcripts[i]);
  EXPECT_GT(GetMetric(R"(replan_events_total{reason="costs_changed"})"), 0);
}

}  // namespace
}  // namespace replan::server_test
