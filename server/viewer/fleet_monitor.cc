#include "server/viewer/fleet_monitor.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <random>
#include <utility>

#include "core/base/text.h"
#include "proto/wire.h"
#include "server/base/names.h"
#include "server/viewer/map_encoding.h"

namespace replan::server {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kMinCaptureInterval{100};
// Captures use at most about 1/kCaptureIntervalFactor of one core.
constexpr int kCaptureIntervalFactor = 20;
// A session that is busy for longer keeps its previous snapshot.
constexpr milliseconds kCaptureTimeout{30};
constexpr milliseconds kVehicleTimeout{1'000};

// Written by the thread that claims the session, perhaps after the timeout.
struct SnapshotSlot {
  std::optional<VehicleSnapshot> snapshot;
  std::atomic<bool> filled = false;
};

uint64_t GenerateWatchId() {
  std::random_device random;
  return uint64_t{random()} << 32 | random();
}

// Compares the parts of a plan that can change without a replan.
bool HaveSameDetails(const VehicleSnapshot& a, const VehicleSnapshot& b) {
  const bool same_diagnosis =
      a.diagnosis == b.diagnosis ||
      (a.diagnosis && b.diagnosis &&
       a.diagnosis->message == b.diagnosis->message &&
       a.diagnosis->layers == b.diagnosis->layers &&
       a.diagnosis->via_index == b.diagnosis->via_index);
  return same_diagnosis && a.end_fraction == b.end_fraction &&
         a.commitment_lifted == b.commitment_lifted;
}

}  // namespace

FleetMonitor::FleetMonitor(const SessionTable& sessions, std::string map_name,
                           std::shared_ptr<const Map> map)
    : sessions_(sessions),
      map_name_(std::move(map_name)),
      encoder_(std::make_shared<PositionEncoder>(std::move(map))),
      id_(GenerateWatchId()) {}

void FleetMonitor::RefreshVehicleList() {
  // Every update needs the table's lock, so it is held for one batch at a time.
  constexpr size_t kBatchSize = 256;
  std::vector<Vehicle> present;
  present.reserve(vehicles_.size());
  auto known = vehicles_.begin();
  for (auto batch = sessions_.ListAfter("", "", kBatchSize); !batch.empty();
       batch = sessions_.ListAfter(batch.back()->name(), "", kBatchSize)) {
    for (const std::shared_ptr<Session>& session : batch) {
      if (session->map_name() != map_name_) continue;
      const std::string& name = session->name();
      while (known != vehicles_.end() && known->name < name) ++known;
      if (known != vehicles_.end() && known->session.lock() == session) {
        present.push_back(std::move(*known++));
      } else {
        present.push_back({name, session, ++last_id_});
      }
    }
  }
  vehicles_ = std::move(present);
}

void FleetMonitor::CaptureSnapshots() {
  const Clock::time_point start = Clock::now();
  RefreshVehicleList();
  const auto slots =
      std::make_shared<std::vector<SnapshotSlot>>(vehicles_.size());
  // Destroying the last callback breaks the promise, which ends the wait.
  auto pending_callbacks = std::make_shared<std::promise<void>>();
  const std::future<void> done = pending_callbacks->get_future();
  for (size_t i = 0; i < vehicles_.size(); ++i) {
    const auto session = vehicles_[i].session.lock();
    if (!session) continue;
    session->AccessState([slots, i, pending_callbacks, encoder = encoder_,
                          known = vehicles_[i].snapshot.replanned_at](
                             const SessionState& state) {
      (*slots)[i].snapshot = CaptureVehicleSnapshot(state, *encoder, known);
      (*slots)[i].filled = true;
    });
  }
  pending_callbacks.reset();
  const Clock::duration work = Clock::now() - start;
  done.wait_for(kCaptureTimeout);

  ++frame_;
  for (size_t i = 0; i < vehicles_.size(); ++i) {
    SnapshotSlot& slot = (*slots)[i];
    if (!slot.filled || !slot.snapshot) continue;
    Vehicle& vehicle = vehicles_[i];
    if (vehicle.plan_frame != 0 &&
        slot.snapshot->replanned_at == vehicle.snapshot.replanned_at) {
      slot.snapshot->encoded_path = std::move(vehicle.snapshot.encoded_path);
      if (!HaveSameDetails(*slot.snapshot, vehicle.snapshot)) {
        vehicle.plan_frame = frame_;
        vehicle.rerouted = false;
      }
    } else {
      vehicle.plan_frame = frame_;
      vehicle.rerouted = slot.snapshot->reason == v1::REASON_COSTS_CHANGED &&
                         slot.snapshot->serial != vehicle.snapshot.serial;
    }
    vehicle.snapshot = *std::move(slot.snapshot);
  }
  next_capture_time_ =
      start + std::max<Clock::duration>(kMinCaptureInterval,
                                        work * kCaptureIntervalFactor);
}

viewer::FleetResponse FleetMonitor::Describe(
    const viewer::FleetRequest& request) {
  const std::lock_guard lock(mutex_);
  if (Clock::now() >= next_capture_time_) CaptureSnapshots();
  const uint32_t known_frame = request.watch() == id_ ? request.frame() : 0;
  viewer::FleetResponse response;
  response.set_watch(id_);
  response.set_frame(frame_);
  for (const Vehicle& vehicle : vehicles_) {
    if (vehicle.plan_frame == 0) continue;
    const VehicleSnapshot& snapshot = vehicle.snapshot;
    if (vehicle.plan_frame > known_frame) {
      viewer::FleetResponse::Plan& plan = *response.add_plans();
      plan.set_id(vehicle.id);
      plan.set_name(vehicle.name);
      plan.set_outcome(snapshot.outcome);
      plan.set_rerouted(vehicle.rerouted);
      plan.mutable_way()->Add(snapshot.encoded_path.begin(),
                              snapshot.encoded_path.end());
      if (snapshot.end_fraction) plan.set_end_fraction(*snapshot.end_fraction);
      if (snapshot.diagnosis) {
        wire::ToProto(*snapshot.diagnosis, plan.mutable_diagnosis());
      }
      plan.set_commitment_lifted(snapshot.commitment_lifted);
    }
    AppendPacked(vehicle.id, response.mutable_ids());
    AppendPacked(snapshot.position.place, response.mutable_places());
    AppendPacked(snapshot.ahead, response.mutable_ahead());
    if (map()->grid_spec() != nullptr) continue;
    AppendPacked(snapshot.position.fraction, response.mutable_fractions());
    AppendPacked(static_cast<float>(snapshot.position.offset.x),
                 response.mutable_offsets());
    AppendPacked(static_cast<float>(snapshot.position.offset.y),
                 response.mutable_offsets());
  }
  return response;
}

absl::StatusOr<viewer::VehicleResponse> FleetMonitor::Describe(
    const viewer::VehicleRequest& request) {
  std::unique_lock lock(mutex_);
  const auto found =
      std::ranges::lower_bound(vehicles_, request.name(), {}, &Vehicle::name);
  const std::shared_ptr<Session> session =
      found != vehicles_.end() && found->name == request.name()
          ? found->session.lock()
          : nullptr;
  lock.unlock();
  if (!session) return MakeNotFoundError("session", request.name());

  const auto promise =
      std::make_shared<std::promise<std::optional<viewer::VehicleResponse>>>();
  auto answer = promise->get_future();
  session->AccessState(
      [promise, encoder = encoder_,
       with_changes = request.with_changes()](SessionState& state) {
        if (const PlannerBinding* binding = state.binding()) {
          state.search().RefreshDiagnosis(*binding);
        }
        promise->set_value(DescribeVehicle(state, *encoder, with_changes));
      });
  if (answer.wait_for(kVehicleTimeout) != std::future_status::ready) {
    return absl::UnavailableError(
        absl::StrCat("the session ", QuoteText(request.name()), " is busy"));
  }
  std::optional<viewer::VehicleResponse> response = answer.get();
  if (!response) return MakeNotFoundError("session", request.name());
  AddCovers(*map(), response->trip().changes(), *response->mutable_covers());
  return *std::move(response);
}

}  // namespace replan::server
