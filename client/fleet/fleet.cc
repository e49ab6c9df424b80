#include "client/fleet/fleet.h"

#include <algorithm>
#include <utility>

#include "absl/strings/strip.h"
#include "client/common/route_text.h"
#include "proto/wire.h"

namespace replan::cli {

Fleet::Fleet(const HostedMap& map, std::vector<Location> sites, size_t vehicles,
             size_t stride, uint64_t seed)
    : map_(map),
      sites_(std::move(sites)),
      stride_(stride),
      job_random_(seed),
      incident_random_(~seed),
      drivers_(vehicles) {}

std::vector<v1::SessionUpdate> Fleet::Start(const PlanOptions& options) {
  const std::lock_guard lock(mutex_);
  std::vector<v1::SessionUpdate> updates;
  for (size_t index = 0; index < drivers_.size(); ++index) {
    Driver& driver = drivers_[index];
    driver.position = sites_[job_random_() % sites_.size()];
    Trip trip{.position = driver.position, .options = options};
    AssignGoal(driver, trip);
    updates.push_back(MakeSequencedUpdate(index, trip, Clock::now()));
  }
  return updates;
}

std::vector<v1::SessionUpdate> Fleet::AdvanceVehicles(size_t count,
                                                      Clock::time_point due) {
  const std::lock_guard lock(mutex_);
  std::vector<v1::SessionUpdate> updates;
  updates.reserve(count);
  while (updates.size() < count) {
    const size_t index = next_driver_++ % drivers_.size();
    Driver& driver = drivers_[index];
    if (driver.route.has_route()) {
      driver.route.Advance(stride_);
      driver.position = driver.route.GetLocationAhead(0);
    }
    Trip trip{.position = driver.position};
    if (driver.position == driver.goal) {
      ++stats_.jobs_done;
      AssignGoal(driver, trip);
    }
    updates.push_back(MakeSequencedUpdate(index, trip, due));
  }
  return updates;
}

void Fleet::AssignGoal(Driver& driver, Trip& trip) {
  do {
    driver.goal = sites_[job_random_() % sites_.size()];
  } while (driver.goal == driver.position);
  driver.route = {};
  driver.job_sequence = driver.sequence + 1;
  trip.goals = {driver.goal};
}

v1::SessionUpdate Fleet::MakeSequencedUpdate(size_t index, const Trip& trip,
                                             Clock::time_point due) {
  v1::SessionUpdate update = map_.MakeSessionUpdate(absl::StrCat(index), trip);
  update.set_sequence(++drivers_[index].sequence);
  drivers_[index].unanswered.push_back(due);
  return update;
}

void Fleet::HandleEvent(const v1::SessionEvent& event) {
  const Clock::time_point now = Clock::now();
  const std::lock_guard lock(mutex_);
  size_t index = 0;
  if (!absl::SimpleAtoi(absl::StripPrefix(event.session(), map_.prefix()),
                        &index) ||
      index >= drivers_.size()) {
    return;
  }
  Driver& driver = drivers_[index];
  while (!driver.unanswered.empty() &&
         driver.sequence - driver.unanswered.size() < event.sequence()) {
    stats_.latency.Add(now - driver.unanswered.front());
    driver.unanswered.pop_front();
  }
  if (event.reason() == v1::REASON_COSTS_CHANGED && !event.has_error()) {
    pushes_.push_back({event.has_route() ? event.route().map_revision()
                                         : event.unchanged().map_revision(),
                       now});
  }
  if (event.has_error() && stats_.errors++ == 0) {
    stats_.first_error = event.error().message();
  }
  if (event.has_route() && event.sequence() >= driver.job_sequence) {
    AdoptRoute(event.route(), driver);
  }
}

void Fleet::AdoptRoute(const v1::Route& message, Driver& driver) {
  Route route = wire::FromProto(message).value_or(Route());
  ++stats_.routes;
  if (!HasRoute(route)) ++stats_.blocked;
  driver.route = RouteCursor(std::move(route));
  // A vehicle that has already left this route waits for the next.
  if (driver.route.has_route() && !driver.route.SeekTo(driver.position)) {
    driver.route = {};
  }
}

Target Fleet::PickIncidentTarget(const Map& layout, uint32_t side) {
  const std::lock_guard lock(mutex_);
  const Driver& driver = drivers_[incident_random_() % drivers_.size()];
  const GridSpec* grid = layout.grid_spec();
  const size_t steps =
      grid ? side + 5 + incident_random_() % 100 : 2 + incident_random_() % 10;
  const bool moving = driver.route.has_route();
  const Location site = moving ? driver.route.GetLocationAhead(steps)
                               : sites_[incident_random_() % sites_.size()];
  if (grid != nullptr)
    return MakeCentredSquare(std::get<Cell>(site.place), side, *grid);
  const std::string edge = moving ? driver.route.GetEdgeAhead(steps) : "";
  if (edge.empty()) return std::get<NodeRef>(site.place);
  return EdgeRef{edge};
}

FleetStats Fleet::stats() const {
  const std::lock_guard lock(mutex_);
  return stats_;
}

uint64_t Fleet::updates_answered() const {
  const std::lock_guard lock(mutex_);
  return stats_.latency.count();
}

void Fleet::ResetStats() {
  const std::lock_guard lock(mutex_);
  stats_ = {};
}

std::vector<Fleet::Push> Fleet::TakePushes() {
  const std::lock_guard lock(mutex_);
  return std::exchange(pushes_, {});
}

CellRect MakeCentredSquare(Cell centre, uint32_t side, const GridSpec& grid) {
  const uint32_t width = std::min(side, grid.width);
  const uint32_t height = std::min(side, grid.height);
  const auto start = [](int32_t middle, int32_t size, int32_t limit) {
    return std::clamp(middle - size / 2, 0, limit - size);
  };
  return {start(centre.x, width, grid.width),
          start(centre.y, height, grid.height), width, height};
}

}  // namespace replan::cli
