#include "proto/wire_map.h"

#include <string>
#include <utility>

#include "core/base/status_macros.h"
#include "core/map/graph_builder.h"
#include "proto/wire.h"

namespace replan::wire {
namespace {

// The library writes "no limit" as 0, which a caller might mean as "stop".
absl::StatusOr<double> ReadSpeedLimit(bool is_set, double value,
                                      double fallback) {
  if (!is_set) return fallback;
  if (value > 0) return value;
  return InvalidArgument("speed_limit must be positive, not ", value);
}

absl::Status AddRules(const v1::EdgeRule& message, double edge_limit,
                      std::vector<GraphBuilder::Rule>& rules) {
  REPLAN_ASSIGN_OR_RETURN(
      const auto load, ToEnum<v1::Load>("load", message.load(), v1::Load_MAX));
  GraphBuilder::Rule rule{
      .loaded = load == v1::LOAD_UNSPECIFIED || load == v1::LOAD_LOADED,
      .unloaded = load == v1::LOAD_UNSPECIFIED || load == v1::LOAD_UNLOADED,
      .stretch = message.has_stretch() ? message.stretch() : 1};
  REPLAN_ASSIGN_OR_RETURN(rule.speed_limit,
                          ReadSpeedLimit(message.has_speed_limit(),
                                         message.speed_limit(), edge_limit));
  if (message.vehicle_types().empty()) rules.push_back(rule);
  for (const std::string& type : message.vehicle_types()) {
    rule.type = type;
    rules.push_back(rule);
  }
  return absl::OkStatus();
}

absl::Status AddEdge(const v1::Edge& message, GraphBuilder& builder) {
  GraphBuilder::Edge edge{.id = message.id(),
                          .from = message.from(),
                          .to = message.to(),
                          .delay = message.delay(),
                          .locked = message.locked()};
  if (message.has_cost()) edge.cost = message.cost();
  if (message.has_length()) edge.length = message.length();
  REPLAN_ASSIGN_OR_RETURN(
      const double limit,
      ReadSpeedLimit(message.has_speed_limit(), message.speed_limit(), 0));
  for (const v1::EdgeRule& rule : message.rules()) {
    REPLAN_RETURN_IF_ERROR(AddRules(rule, limit, edge.rules));
  }
  if (edge.rules.empty() && limit > 0) {
    edge.rules.push_back({.speed_limit = limit});
  }
  for (const v1::Curve& curve : message.curves()) {
    std::vector<Point>& points = edge.curves.emplace_back();
    for (const v1::Point& point : curve.points()) {
      points.push_back(FromProto(point));
    }
  }
  return builder.AddEdge(std::move(edge));
}

void SetRule(const GraphSpec& spec, const EdgeRule& rule, v1::EdgeRule* out) {
  if (rule.type == EdgeRule::kNoType) {
    out->add_vehicle_types("");
  } else if (rule.type != EdgeRule::kAnyType) {
    out->add_vehicle_types(spec.vehicle_types.GetName(rule.type));
  }
  if (!rule.loaded) {
    out->set_load(rule.unloaded ? v1::LOAD_UNLOADED : v1::LOAD_NEITHER);
  } else if (!rule.unloaded) {
    out->set_load(v1::LOAD_LOADED);
  }
  if (rule.speed_limit > 0) out->set_speed_limit(rule.speed_limit);
  if (rule.stretch != 1) out->set_stretch(rule.stretch);
}

void SetEdge(const GraphSpec& spec, uint32_t index, v1::Edge* out) {
  const GraphSpec::Edge& edge = spec.edges[index];
  out->set_id(spec.edge_ids.GetName(index));
  out->set_from(spec.node_ids.GetName(edge.from));
  out->set_to(spec.node_ids.GetName(edge.to));
  out->set_cost(edge.cost);
  if (edge.length > 0 || !spec.points.empty()) out->set_length(edge.length);
  const auto found = spec.edge_details.find(index);
  if (found == spec.edge_details.end()) return;
  const EdgeDetails& details = found->second;
  for (const EdgeRule& rule : details.rules) {
    SetRule(spec, rule, out->add_rules());
  }
  out->set_delay(details.delay);
  out->set_locked(details.locked);
  for (const std::vector<Point>& points : details.curves) {
    v1::Curve& curve = *out->add_curves();
    for (const Point& point : points) ToProto(point, curve.add_points());
  }
}

void SetGraph(const GraphSpec& spec, v1::Graph* out) {
  for (uint32_t i = 0; i < spec.node_ids.size(); ++i) {
    v1::Node& node = *out->add_nodes();
    node.set_id(spec.node_ids.GetName(i));
    if (!spec.points.empty()) ToProto(spec.points[i], node.mutable_point());
    if (!spec.node_levels.empty()) {
      node.set_level(spec.levels.GetName(spec.node_levels[i]));
    }
  }
  for (uint32_t i = 0; i < spec.edges.size(); ++i) {
    SetEdge(spec, i, out->add_edges());
  }
  for (uint32_t i = 0; i < spec.station_ids.size(); ++i) {
    v1::Station& station = *out->add_stations();
    station.set_id(spec.station_ids.GetName(i));
    station.set_locked(spec.station_locked[i]);
    for (const uint32_t node : spec.station_nodes[i]) {
      station.add_nodes(spec.node_ids.GetName(node));
    }
  }
}

}  // namespace

absl::StatusOr<Moves> FromProto(v1::Moves moves) {
  return ToEnum<Moves>("moves", moves, v1::Moves_MAX);
}

v1::Moves ToProto(Moves moves) { return static_cast<v1::Moves>(moves); }

absl::StatusOr<GridSpec> FromProto(const v1::Grid& grid, v1::Moves moves) {
  GridSpec out{.width = grid.width(),
               .height = grid.height(),
               .cells = grid.cells(),
               .resolution = grid.has_resolution() ? grid.resolution() : 1,
               .origin = FromProto(grid.origin()),
               .yaw = grid.yaw()};
  REPLAN_ASSIGN_OR_RETURN(
      out.encoding,
      ToEnum<CellEncoding>("encoding", grid.encoding(), v1::CellEncoding_MAX));
  REPLAN_ASSIGN_OR_RETURN(out.moves, FromProto(moves));
  return out;
}

void ToProto(const GridSpec& spec, v1::Grid* out) {
  out->set_width(spec.width);
  out->set_height(spec.height);
  out->set_cells(spec.cells);
  out->set_encoding(static_cast<v1::CellEncoding>(spec.encoding));
  out->set_resolution(spec.resolution);
  ToProto(spec.origin, out->mutable_origin());
  out->set_yaw(spec.yaw);
}

absl::StatusOr<std::shared_ptr<const Map>> MakeMap(const v1::Grid& grid,
                                                   v1::Moves moves) {
  REPLAN_ASSIGN_OR_RETURN(GridSpec spec, FromProto(grid, moves));
  return MakeGrid(std::move(spec));
}

absl::StatusOr<std::shared_ptr<const Map>> MakeMap(const v1::Graph& graph) {
  return MakeMap(graph, ImportRules::kCurrent);
}

absl::StatusOr<std::shared_ptr<const Map>> MakeMap(const v1::Graph& graph,
                                                   ImportRules rules) {
  GraphBuilder builder(GetIdEquality(rules));
  for (const v1::Node& message : graph.nodes()) {
    GraphBuilder::Node node{.id = message.id(), .level = message.level()};
    if (message.has_point()) node.point = FromProto(message.point());
    REPLAN_RETURN_IF_ERROR(builder.AddNode(node));
  }
  for (int i = 0; i < graph.edges_size(); ++i) {
    REPLAN_RETURN_IF_ERROR(
        AddErrorContext(AddEdge(graph.edges(i), builder), "edges[", i, "]"));
  }
  for (const v1::Station& station : graph.stations()) {
    const std::vector<std::string> nodes(station.nodes().begin(),
                                         station.nodes().end());
    REPLAN_RETURN_IF_ERROR(
        builder.AddStation(station.id(), nodes, station.locked()));
  }
  return std::move(builder).Build();
}

absl::StatusOr<std::shared_ptr<const Map>> MakeMap(
    const v1::GetMapResponse& response) {
  if (response.has_grid()) return MakeMap(response.grid(), response.moves());
  // A server spells each id one way, and a stored map may have distinct ids
  // that are equal under NFC.
  if (response.has_graph())
    return MakeMap(response.graph(), ImportRules::kVersion1);
  return InvalidArgument("GetMapResponse contains no grid or graph");
}

void ToProto(const Map& map, v1::GetMapResponse* out) {
  if (const GridSpec* grid = map.grid_spec()) {
    ToProto(*grid, out->mutable_grid());
    out->set_moves(ToProto(grid->moves));
  } else {
    SetGraph(*map.graph_spec(), out->mutable_graph());
  }
}

}  // namespace replan::wire
