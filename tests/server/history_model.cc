#include "tests/server/history_model.h"

#include <algorithm>

namespace replan::server_test::history {

double ProjectOntoSegment(Vector2 point, Vector2 from, Vector2 to) {
  const double dx = to.x - from.x;
  const double dy = to.y - from.y;
  if (dx == 0 && dy == 0) return 0;
  const double dot = (point.x - from.x) * dx + (point.y - from.y) * dy;
  return std::clamp(dot / (dx * dx + dy * dy), 0.0, 1.0);
}

std::optional<Interval> ClipSegment(Vector2 from, Vector2 to,
                                    const std::vector<Vector2>& polygon) {
  Interval inside;
  for (size_t i = 0; i < polygon.size(); ++i) {
    const Vector2 a = polygon[i];
    const Vector2 b = polygon[(i + 1) % polygon.size()];
    // Positive on the inner side of the polygon's edge.
    const auto get_offset = [&](Vector2 point) {
      return (b.x - a.x) * (point.y - a.y) - (b.y - a.y) * (point.x - a.x);
    };
    const double first = get_offset(from);
    const double last = get_offset(to);
    if (first < 0 && last < 0) return std::nullopt;
    if (first < 0) inside.from = std::max(inside.from, first / (first - last));
    if (last < 0) inside.to = std::min(inside.to, first / (first - last));
  }
  if (inside.from > inside.to) return std::nullopt;
  return inside;
}

std::vector<Vector2> GetCorners(const v1::Area& area) {
  std::vector<Vector2> corners;
  for (const v1::Point& point : area.corners()) {
    corners.push_back(ToVector(point));
  }
  return corners;
}

void AppendChanges(const Changes& changes, const Layout& layout,
                   bool is_private, ChangeHistory& history) {
  for (const v1::Change& change : changes) {
    history.push_back({change, ToVector(layout.grid().origin()), is_private});
  }
}

Layers GroupByLayer(const ChangeHistory& shared_changes,
                    const ChangeHistory& private_changes) {
  Layers layers;
  for (const ChangeHistory* history : {&shared_changes, &private_changes}) {
    for (const StatedChange& stated : *history) {
      const std::pair key(stated.is_private, stated.change.layer());
      if (stated.change.target_case() == v1::Change::TARGET_NOT_SET) {
        layers.erase(key);
      } else {
        layers[key].push_back(&stated);
      }
    }
  }
  return layers;
}

void CombinedEffect::AddChange(const v1::Change& change, double own_cost) {
  blocked_ |= change.blocked();
  opened_ |= change.open();
  if (change.has_cost() || change.has_factor()) {
    cost_ = std::max(cost_.value_or(0), change.has_cost()
                                            ? change.cost()
                                            : change.factor() * own_cost);
  }
}

void CostModel::AddArc(const Arc& arc) {
  outgoing_arcs_[arc.from].push_back(static_cast<int>(arcs_.size()));
  arcs_.push_back(arc);
}

std::unique_ptr<CostModel> EvaluateCosts(const Layout& layout,
                                         const Layers& layers,
                                         const v1::PlanOptions& options) {
  return layout.has_grid() ? EvaluateGrid(layout, layers, options)
                           : EvaluateGraph(layout, layers, options);
}

TargetMatch MatchTarget(const Layout& layout, const v1::Change& change) {
  if (change.target_case() == v1::Change::TARGET_NOT_SET) return {0, true};
  return layout.has_grid() ? MatchGridTarget(layout, change)
                           : MatchGraphTarget(layout, change);
}

}  // namespace replan::server_test::history
