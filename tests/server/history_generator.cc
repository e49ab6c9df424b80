#include "tests/server/history_generator.h"

#include <algorithm>
#include <cmath>

namespace replan::server_test::history {
namespace {

double RoundToMillimetres(double metres) {
  return std::round(metres * 1000) / 1000;
}

}  // namespace

void RequestGenerator::SetLayout(const Layout& layout) {
  layout_ = &layout;
  model_ = EvaluateCosts(layout, {}, {});
}

std::vector<Traversal> RequestGenerator::GetTraversals(
    const v1::Route& route) const {
  if (route.outcome() != v1::OUTCOME_FOUND) return {};
  try {
    return model_->ParseRoute(route).traversals;
  } catch (const Mismatch&) {
    return {};
  }
}

int RequestGenerator::DrawArc(const v1::Route& route) {
  const std::vector<Traversal> traversals = GetTraversals(route);
  if (!traversals.empty() && random_.DrawChance(60)) {
    return random_.DrawItem(traversals).arc;
  }
  return random_.DrawInteger(0, static_cast<int>(model_->arcs().size()) - 1);
}

void RequestGenerator::GenerateArea(Vector2 centre, double unit,
                                    v1::Area& area) {
  // Offsets that are no multiple of `unit` / 10 keep the polygon's edges off
  // cell borders and generated positions, where rounding would decide.
  const auto draw_offset = [&] {
    return (random_.DrawInteger(1, random_.DrawChance(15) ? 40 : 12) + 0.37) *
           unit / 10;
  };
  const double left = RoundToMillimetres(centre.x - draw_offset());
  const double right = RoundToMillimetres(centre.x + draw_offset());
  const double bottom = RoundToMillimetres(centre.y - draw_offset());
  const double top = RoundToMillimetres(centre.y + draw_offset());
  SetPoint({left, bottom}, *area.add_corners());
  SetPoint({right, bottom}, *area.add_corners());
  if (random_.DrawChance(70)) {
    SetPoint({right, top}, *area.add_corners());
    SetPoint({left, top}, *area.add_corners());
  } else {
    SetPoint({centre.x + unit * 0.0131, top}, *area.add_corners());
  }
}

void RequestGenerator::GenerateGridTarget(int arc, v1::Change& change) {
  const Position from = {.node = model_->arcs()[arc].from};
  const Position to = {.node = model_->arcs()[arc].to};
  const v1::Grid& grid = layout_->grid();
  const int roll = random_.DrawInteger(0, 99);
  if (roll < 15) {
    *change.mutable_step()->mutable_from() = ExpressPosition(from);
    *change.mutable_step()->mutable_to() = ExpressPosition(to);
  } else if (roll < 40) {
    GenerateArea(model_->GetCoordinates(to), grid.resolution(),
                 *change.mutable_area());
  } else {
    const v1::Cell cell = model_->ToLocation(to).cell();
    v1::CellRect& rect = *change.mutable_cells();
    // Some span the grid, so that they cut every route.
    const bool spans_width = roll >= 94;
    const bool spans_height = !spans_width && roll >= 88;
    rect.set_x(spans_width ? 0 : cell.x());
    rect.set_y(spans_height ? 0 : cell.y());
    const uint32_t width =
        spans_width ? grid.width() : random_.DrawInteger(0, 3);
    const uint32_t height =
        spans_height ? grid.height() : random_.DrawInteger(0, 3);
    rect.set_width(std::min(width, grid.width() - rect.x()));
    rect.set_height(std::min(height, grid.height() - rect.y()));
  }
}

void RequestGenerator::GenerateGraphTarget(int arc, v1::Change& change) {
  const v1::Graph& graph = layout_->graph();
  const v1::Edge& edge = graph.edges(arc);
  const int roll = random_.DrawInteger(0, 99);
  if (roll < 30) {
    const bool is_two_way =
        model_->FindEdge(edge.id() + ":reverse").has_value();
    change.set_edge(edge.id() +
                    (is_two_way && random_.DrawChance(40) ? ":forward" : ""));
  } else if (roll < 40) {
    change.mutable_step()->mutable_from()->set_node(edge.from());
    change.mutable_step()->mutable_to()->set_node(edge.to());
  } else if (roll < 52) {
    change.set_node(edge.to());
  } else if (roll < 62 && !graph.stations().empty()) {
    change.set_station(random_.DrawItem(graph.stations()).id());
  } else {
    const Vector2 centre = model_->GetCoordinates(
        {.arc = arc, .fraction = random_.DrawInteger(0, 10) / 10.0});
    // Some miss every lane.
    const double offset = random_.DrawChance(10) ? 16 : 0;
    GenerateArea({centre.x + offset, centre.y + offset}, 8,
                 *change.mutable_area());
  }
}

void RequestGenerator::GenerateTarget(const v1::Route& route,
                                      v1::Change& change) {
  if (!earlier_targets_.empty() && random_.DrawChance(25)) {
    change.MergeFrom(random_.DrawItem(earlier_targets_));
    return;
  }
  v1::Change& target = earlier_targets_.emplace_back();
  if (model_->IsGrid()) {
    GenerateGridTarget(DrawArc(route), target);
  } else {
    GenerateGraphTarget(DrawArc(route), target);
  }
  change.MergeFrom(target);
}

void RequestGenerator::GenerateEffect(v1::Change& change) {
  const int roll = random_.DrawInteger(0, 99);
  if (roll < 33) return change.set_blocked(true);
  if (roll < 50) return change.set_clear(true);
  if (roll < 75) {
    change.set_factor(random_.DrawValue({0.25, 0.8, 1.0, 1.1, 1.5, 2.0, 5.0}));
  } else if (model_->IsGrid()) {
    change.set_cost(random_.DrawValue({1.0, 1.25, 2.0, 3.0, 8.0}));
  } else {
    change.set_cost(random_.DrawValue({0.0, 5.0, 20.0, 45.0, 60.0, 200.0}));
  }
  if (!model_->IsGrid() || !change.has_step()) {
    change.set_open(random_.DrawChance(35));
  }
}

Changes RequestGenerator::GenerateChanges(bool is_private,
                                          const v1::Route& route) {
  Changes changes;
  do {
    v1::Change& change = *changes.Add();
    // Layer "a" is both a shared and a private name.
    change.set_layer(is_private ? random_.DrawValue({"p", "p", "q", "a"})
                                : random_.DrawValue({"a", "b", "b", "c", ""}));
    if (random_.DrawChance(14)) {
      change.set_clear(true);
      continue;
    }
    GenerateTarget(route, change);
    GenerateEffect(change);
    if (!change.layer().empty() && !change.clear() && random_.DrawChance(10)) {
      change.mutable_ttl()->set_seconds(kLongTtlSeconds);
    }
  } while (changes.size() < 4 && random_.DrawChance(40));
  return changes;
}

v1::Change RequestGenerator::GenerateClosure(const std::string& layer,
                                             const v1::Route& route) {
  v1::Change change;
  while (change.target_case() == v1::Change::TARGET_NOT_SET ||
         !MatchTarget(*layout_, change).is_valid) {
    change.Clear();
    GenerateTarget(route, change);
  }
  change.set_layer(layer);
  change.set_blocked(true);
  return change;
}

v1::Change RequestGenerator::GenerateInvalidChange() {
  v1::Change change = GenerateClosure("b", {});
  const int roll = random_.DrawInteger(0, 4);
  if (roll == 0) {
    change.set_open(true);
  } else if (roll == 1) {
    change.set_clear(true);
    change.set_open(true);
  } else if (roll == 2) {
    change.set_factor(-1);
  } else if (roll == 3) {
    change.set_edge("missing");
  } else {
    change.mutable_cells()->set_x(1000);
  }
  return change;
}

v1::PlanOptions RequestGenerator::GenerateOptions() {
  v1::PlanOptions options;
  if (random_.DrawChance(70)) {
    options.set_algorithm(random_.DrawValue(
        {v1::ALGORITHM_DIJKSTRA, v1::ALGORITHM_A_STAR,
         v1::ALGORITHM_BIDIRECTIONAL_A_STAR, v1::ALGORITHM_LPA_STAR,
         v1::ALGORITHM_D_STAR, v1::ALGORITHM_D_STAR_LITE,
         model_->IsGrid() ? v1::ALGORITHM_JPS : v1::ALGORITHM_D_STAR_LITE}));
  }
  options.set_switch_margin(random_.DrawValue({0.0, 0.0, 0.1, 0.5}));
  if (random_.DrawChance(25)) return options;
  v1::Vehicle& vehicle = *options.mutable_vehicle();
  if (random_.DrawChance(15)) vehicle.set_max_speed(2);
  if (!model_->IsGrid()) {
    vehicle.set_type(random_.DrawValue({"", "tug", "forklift"}));
    vehicle.set_loaded(random_.DrawChance(50));
    return options;
  }
  const double resolution = layout_->grid().resolution();
  options.set_every_cell(random_.DrawChance(20));
  // In cells: 0.5 and 1.5 touch an obstacle, and 0.75 reaches its corner.
  vehicle.set_radius(resolution *
                     random_.DrawValue({0.0, 0.0, 0.3, 0.5, 0.6, 0.75, 1.5}));
  vehicle.set_allow_unknown(random_.DrawChance(40));
  if (random_.DrawChance(35)) {
    vehicle.set_inflation_radius(resolution * random_.DrawValue({1.7, 3.0}));
    vehicle.set_cost_scaling(0.9 / resolution);
  }
  return options;
}

Position RequestGenerator::DrawPosition() {
  if (!model_->IsGrid()) {
    if (random_.DrawChance(55)) {
      return {.node = random_.DrawInteger(0, model_->node_count() - 1)};
    }
    return {.arc = DrawArc({}), .fraction = random_.DrawInteger(1, 9) / 10.0};
  }
  // Prefers cells whose moves are all open, which large vehicles can use.
  const size_t move_count = layout_->moves() == v1::MOVES_FOUR ? 4 : 8;
  const auto is_open = [&](int arc) {
    return model_->arcs()[arc].cost < kInfinity;
  };
  while (true) {
    const int cell = random_.DrawInteger(0, model_->node_count() - 1);
    const std::vector<int>& moves = model_->outgoing_arcs(cell);
    if ((moves.size() == move_count && std::ranges::all_of(moves, is_open)) ||
        random_.DrawChance(10)) {
      return {.node = cell};
    }
  }
}

v1::Location RequestGenerator::ExpressPosition(const Position& position) {
  // Near its ends, a lane is not the only one within the snap distance.
  const bool is_ambiguous =
      position.IsOnArc() && std::abs(position.fraction - 0.5) > 0.25;
  if (is_ambiguous || random_.DrawChance(70)) {
    return model_->ToLocation(position);
  }
  const double unit = model_->IsGrid() ? layout_->grid().resolution() : 1;
  const Vector2 exact = model_->GetCoordinates(position);
  v1::Location location;
  SetPoint({RoundToMillimetres(exact.x + unit * random_.DrawValue({-.2, .1})),
            RoundToMillimetres(exact.y + unit * random_.DrawValue({-.1, .3}))},
           *location.mutable_point());
  if (!model_->IsGrid()) location.set_snap_distance(1);
  return location;
}

v1::Location RequestGenerator::GeneratePosition() {
  Position position = DrawPosition();
  if (position.IsOnArc() && random_.DrawChance(10)) {
    position.fraction = random_.DrawInteger(0, 1);
  }
  return ExpressPosition(position);
}

v1::Location RequestGenerator::GenerateStop() {
  v1::Location location;
  const auto& stations = layout_->graph().stations();
  if (!stations.empty() && random_.DrawChance(20)) {
    location.set_station(random_.DrawItem(stations).id());
  } else {
    location = ExpressPosition(DrawPosition());
  }
  if (random_.DrawChance(30)) {
    location.set_tolerance(model_->IsGrid()
                               ? layout_->grid().resolution() *
                                     random_.DrawValue({0.0, 1.25, 2.55})
                               : random_.DrawValue({0.0, 9.0, 43.0}));
  }
  return location;
}

void RequestGenerator::GenerateStops(v1::SessionUpdate& update) {
  do {
    *update.add_goals() = GenerateStop();
  } while (update.goals_size() < 3 && random_.DrawChance(30));
  while (update.via_size() < 3 && random_.DrawChance(45)) {
    *update.add_via() = GenerateStop();
  }
}

v1::Location RequestGenerator::GeneratePositionAlong(const v1::Route& route) {
  const std::vector<Traversal> traversals = GetTraversals(route);
  if (traversals.empty()) return GeneratePosition();
  const int last = static_cast<int>(traversals.size()) - 1;
  const auto& [arc, part] = traversals[std::min(
      last, random_.DrawInteger(0, model_->IsGrid() ? 4 : 1))];
  const int end_node = model_->arcs()[arc].to;
  if (const auto& exits = model_->outgoing_arcs(end_node);
      !exits.empty() && random_.DrawChance(10)) {
    return ExpressPosition(
        {.node = model_->arcs()[random_.DrawItem(exits)].to});
  }
  if (model_->IsGrid() || (part.to == 1 && random_.DrawChance(45))) {
    return ExpressPosition({.node = end_node});
  }
  const double fraction =
      std::lerp(part.from, part.to, random_.DrawInteger(1, 4) / 4.0);
  return ExpressPosition(
      {.arc = arc, .fraction = std::round(fraction * 10) / 10});
}

v1::Commitment RequestGenerator::GenerateCommitment(
    const v1::Location& position, const v1::Route& route) {
  const Positions starts = model_->ResolveLocation(position);
  if (model_->IsGrid() || starts.empty() || random_.DrawChance(10)) return {};
  const Position start = random_.DrawItem(starts);
  const std::vector<Traversal> planned =
      GetTraversals(random_.DrawChance(50) ? route : v1::Route());
  std::vector<int> walk;
  if (start.IsOnArc()) walk.push_back(start.arc);
  for (int i = random_.DrawInteger(1, 4); i > 0; --i) {
    const std::vector<int>& exits = model_->outgoing_arcs(
        walk.empty() ? start.node : model_->arcs()[walk.back()].to);
    if (exits.empty()) break;
    const bool follows_route =
        walk.size() < planned.size() &&
        std::ranges::count(exits, planned[walk.size()].arc) > 0;
    walk.push_back(follows_route ? planned[walk.size()].arc
                                 : random_.DrawItem(exits));
  }
  // The edge under the vehicle is optional, unless it comes again.
  if (position.has_on_edge() && std::ranges::count(walk, start.arc) == 1 &&
      random_.DrawChance(30)) {
    walk.erase(walk.begin());
  }
  v1::Commitment commitment;
  for (const int arc : walk) {
    commitment.add_edges(layout_->graph().edges(arc).id());
  }
  return commitment;
}

}  // namespace replan::server_test::history
