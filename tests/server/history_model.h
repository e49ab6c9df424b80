#ifndef REPLAN_TESTS_SERVER_HISTORY_MODEL_H_
#define REPLAN_TESTS_SERVER_HISTORY_MODEL_H_

#include <cmath>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "replan/v1/maps.pb.h"
#include "replan/v1/planner.pb.h"

// The reference model of the history test: the rules of docs/api.md in plain
// floating point. It uses the API's messages and no other code of the product.
namespace replan::server_test::history {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
// Absorbs rounding in comparisons of distances and fractions.
inline constexpr double kEpsilon = 1e-6;

// A difference between the server and the model.
class Mismatch : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <typename... Parts>
void RequireThat(bool condition, const Parts&... message) {
  if (!condition) throw Mismatch(absl::StrCat(message...));
}

// Calls `check` on each candidate until it passes for one. Otherwise throws its
// last Mismatch, or one with `empty_message` if there is no candidate.
template <typename Candidate, typename Check>
void CheckAnyOf(const std::vector<Candidate>& candidates,
                const std::string& empty_message, const Check& check) {
  RequireThat(!candidates.empty(), empty_message);
  for (size_t i = 0; i + 1 < candidates.size(); ++i) {
    try {
      return check(candidates[i]);
    } catch (const Mismatch&) {
      continue;
    }
  }
  check(candidates.back());
}

struct Vector2 {
  double x = 0;
  double y = 0;
};

inline Vector2 ToVector(const v1::Point& point) {
  return {point.x(), point.y()};
}
inline double GetDistance(Vector2 a, Vector2 b) {
  return std::hypot(a.x - b.x, a.y - b.y);
}
inline Vector2 InterpolatePoint(Vector2 a, Vector2 b, double fraction) {
  return {std::lerp(a.x, b.x, fraction), std::lerp(a.y, b.y, fraction)};
}

struct Interval {
  double from = 0;
  double to = 1;
};

// The fraction along the segment at which it is nearest to `point`.
double ProjectOntoSegment(Vector2 point, Vector2 from, Vector2 to);
// The fractions of the segment that lie in `polygon`, which must be convex and
// counterclockwise.
std::optional<Interval> ClipSegment(Vector2 from, Vector2 to,
                                    const std::vector<Vector2>& polygon);
std::vector<Vector2> GetCorners(const v1::Area& area);

using Layout = v1::CreateMapRequest;
using Changes = google::protobuf::RepeatedPtrField<v1::Change>;

struct StatedChange {
  v1::Change change;
  // The grid's origin when the change was sent, which its cells refer to.
  Vector2 origin;
  bool is_private = false;
};
// Every accepted change in order, clears included.
using ChangeHistory = std::vector<StatedChange>;

void AppendChanges(const Changes& changes, const Layout& layout,
                   bool is_private, ChangeHistory& history);

// Each layer's changes since it was last removed, by `is_private` and name.
// Points into the histories that were added.
using Layers =
    std::map<std::pair<bool, std::string>, std::vector<const StatedChange*>>;
Layers GroupByLayer(const ChangeHistory& shared_changes,
                    const ChangeHistory& private_changes = {});

// Combines the effects that layers have on one cell, step, edge or station.
class CombinedEffect {
 public:
  void AddChange(const v1::Change& change, double own_cost);
  bool IsBlocked() const { return blocked_; }
  bool IsOpen(bool open_in_map) const {
    return !blocked_ && (open_in_map || opened_);
  }
  double GetCost(double own_cost) const { return cost_.value_or(own_cost); }

 private:
  bool blocked_ = false;
  bool opened_ = false;
  std::optional<double> cost_;
};

// A node or cell; or, if `arc` is not -1, a fraction of an arc.
struct Position {
  bool IsOnArc() const { return arc >= 0; }

  int node = -1;
  int arc = -1;
  double fraction = 0;
};
using Positions = std::vector<Position>;

// An edge, or a move between neighbouring cells.
struct Arc {
  int from;
  int to;
  // Infinity if it is closed.
  double cost;
};

struct Traversal {
  int arc;
  Interval part;
};

struct Path {
  Position start;
  std::vector<Traversal> traversals;
};

// The costs of one layout under some layers, for one vehicle.
class CostModel {
 public:
  virtual ~CostModel() = default;

  const std::vector<Arc>& arcs() const { return arcs_; }
  const std::vector<int>& outgoing_arcs(int node) const {
    return outgoing_arcs_[node];
  }
  int node_count() const { return static_cast<int>(outgoing_arcs_.size()); }

  virtual bool IsGrid() const = 0;
  // The alternatives that `location` stands for; none if it must be refused.
  virtual Positions ResolveLocation(const v1::Location& location) const = 0;
  // The same, regardless of which lanes the vehicle may use.
  virtual Positions ResolveOnAnyLane(const v1::Location& location) const {
    return ResolveLocation(location);
  }
  virtual v1::Location ToLocation(const Position& position) const = 0;
  virtual Vector2 GetCoordinates(const Position& position) const = 0;
  // Throws Mismatch unless the route is a connected sequence of arcs.
  virtual Path ParseRoute(const v1::Route& route) const = 0;

  virtual double GetPartCost(const Traversal& traversal) const {
    return arcs_[traversal.arc].cost;
  }
  virtual bool IsNodeOpen(int /*node*/) const { return true; }
  virtual bool IsStationOpen(const std::string& /*id*/) const { return true; }
  virtual std::optional<int> FindEdge(const std::string& /*id*/) const {
    return std::nullopt;
  }
  // Throws Mismatch if any point of `path` is nearer than the vehicle's radius
  // to a closed cell or to the border. Does not use the costs of the arcs.
  virtual void CheckClearance(const Path& /*path*/) const {}

 protected:
  explicit CostModel(int node_count) : outgoing_arcs_(node_count) {}
  void AddArc(const Arc& arc);

 private:
  std::vector<Arc> arcs_;
  std::vector<std::vector<int>> outgoing_arcs_;
};

// `layout` and the changes in `layers` need not outlive the result.
std::unique_ptr<CostModel> EvaluateCosts(const Layout& layout,
                                         const Layers& layers,
                                         const v1::PlanOptions& options);

struct TargetMatch {
  // The cells, steps, edges or stations that the target covers.
  int count = 0;
  // Whether a request may name the target on this layout.
  bool is_valid = false;
};
TargetMatch MatchTarget(const Layout& layout, const v1::Change& change);

// What EvaluateCosts and MatchTarget dispatch to.
std::unique_ptr<CostModel> EvaluateGrid(const Layout& layout,
                                        const Layers& layers,
                                        const v1::PlanOptions& options);
std::unique_ptr<CostModel> EvaluateGraph(const Layout& layout,
                                         const Layers& layers,
                                         const v1::PlanOptions& options);
TargetMatch MatchGridTarget(const Layout& layout, const v1::Change& change);
TargetMatch MatchGraphTarget(const Layout& layout, const v1::Change& change);

}  // namespace replan::server_test::history

#endif  // REPLAN_TESTS_SERVER_HISTORY_MODEL_H_
