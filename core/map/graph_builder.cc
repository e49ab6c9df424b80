#include "core/map/graph_builder.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "core/model/limits.h"

namespace replan {
namespace {

absl::Status CheckIdText(const char* what, std::string_view name) {
  if (name.size() > limits::kIdBytes) {
    return InvalidArgument("the ", what, " is over the limit of ",
                           limits::kIdBytes, " bytes");
  }
  if (!IsUtf8(name)) return InvalidArgument("the ", what, " is not UTF-8 text");
  return absl::OkStatus();
}

// The comparisons here and below are written to fail for NaN.
absl::Status CheckAmount(const char* what, double value) {
  if (value >= 0 && value <= GraphBuilder::kMaxValue) {
    return absl::OkStatus();
  }
  return InvalidArgument("the ", what, " is ", value,
                         ", but must be from 0 to ", GraphBuilder::kMaxValue);
}

absl::Status CheckGraphSize(const char* what, size_t count, size_t limit) {
  if (count <= limit) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("the graph is over the limit of ", limit, " ", what));
}

double GetStraightLength(const GraphSpec& spec, uint32_t from, uint32_t to) {
  return spec.points.empty() ? 0 : Distance(spec.points[from], spec.points[to]);
}

}  // namespace

absl::Status GraphBuilder::CheckPoint(Point point) {
  if (std::abs(point.x) <= limits::kCoordinate &&
      std::abs(point.y) <= limits::kCoordinate) {
    return absl::OkStatus();
  }
  return InvalidArgument("the point (", point.x, ", ", point.y,
                         ") is not within the limit of ", limits::kCoordinate,
                         " m from the origin");
}

absl::Status GraphBuilder::AddNode(const Node& node) {
  const absl::Status status = StoreNode(node);
  return status.ok() ? status
                     : AddErrorContext(status, "node ", QuoteText(node.id));
}

absl::Status GraphBuilder::AddEdge(Edge edge) {
  absl::Status status = StoreEdge(edge);
  if (status.ok()) return status;
  if (!edge.id.empty())
    return AddErrorContext(status, "edge ", QuoteText(edge.id));
  return AddErrorContext(status, "edge from ", QuoteText(edge.from), " to ",
                         QuoteText(edge.to));
}

absl::Status GraphBuilder::AddStation(std::string_view id,
                                      std::span<const std::string> nodes,
                                      bool locked) {
  REPLAN_RETURN_IF_ERROR(
      AddErrorContext(StoreStation(id, nodes), "station ", QuoteText(id)));
  spec_.station_locked.push_back(locked);
  return absl::OkStatus();
}

absl::Status GraphBuilder::AddVehicleType(std::string_view name) {
  if (name.empty()) return absl::OkStatus();
  return InternName("vehicle type", name, spec_.vehicle_types).status();
}

std::optional<uint32_t> GraphBuilder::FindNode(std::string_view id) const {
  return spec_.node_ids.Find(id, equality_);
}

std::optional<uint32_t> GraphBuilder::FindVehicleType(
    std::string_view name) const {
  return spec_.vehicle_types.Find(name, equality_);
}

bool GraphBuilder::IsOnLevel(uint32_t node, std::string_view level) const {
  return spec_.levels.Find(level, equality_) == spec_.node_levels[node];
}

bool GraphBuilder::HasEdge(std::string_view id) const {
  return spec_.edge_ids.Find(id, equality_).has_value();
}

absl::StatusOr<Point> GraphBuilder::GetNodePoint(std::string_view node) const {
  REPLAN_ASSIGN_OR_RETURN(const uint32_t index, GetIndex(node));
  if (spec_.points.empty())
    return InvalidArgument("the nodes have no coordinates");
  return spec_.points[index];
}

absl::StatusOr<std::shared_ptr<const Map>> GraphBuilder::Build() && {
  if (spec_.node_ids.size() == 0)
    return InvalidArgument("the graph has no nodes");
  if (spec_.levels.size() == 1 && spec_.levels.Find("")) {
    spec_.levels = {};
    spec_.node_levels = std::vector<uint32_t>();
  }
  if (spec_.edge_ids.size() < spec_.edges.size()) GenerateEdgeIds();
  for (const auto& [edge, id] : shared_ids_) {
    const std::optional<uint32_t> first = spec_.edge_ids.Find(id, equality_);
    if (!first)
      return InvalidArgument("shared_id: there is no edge ", QuoteText(id));
    spec_.edges_sharing_id[*first].push_back(edge);
  }
  return MakeGraph(std::move(spec_));
}

absl::StatusOr<std::shared_ptr<const Map>> GraphBuilder::BuildNumbered(
    uint32_t first_node, uint32_t node_count, std::vector<Point> points,
    std::vector<GraphSpec::Edge> edges) {
  if (node_count == 0) return InvalidArgument("the graph has no nodes");
  REPLAN_RETURN_IF_ERROR(CheckGraphSize("nodes", node_count, limits::kNodes));
  REPLAN_RETURN_IF_ERROR(CheckGraphSize("edges", edges.size(), limits::kEdges));
  if (!points.empty() && points.size() != node_count) {
    return InvalidArgument(points.size(), " points for ", node_count, " nodes");
  }
  for (size_t i = 0; i < points.size(); ++i) {
    if (const absl::Status status = CheckPoint(points[i]); !status.ok()) {
      return AddErrorContext(status, "node ", first_node + i);
    }
  }
  GraphSpec spec{.node_ids = IdTable::MakeConsecutive(first_node, node_count),
                 .points = std::move(points),
                 .edge_ids = IdTable::MakeConsecutive(1, edges.size()),
                 .edges = std::move(edges)};
  for (size_t i = 0; i < spec.edges.size(); ++i) {
    GraphSpec::Edge& edge = spec.edges[i];
    if (const uint64_t last = std::max(edge.from, edge.to);
        last >= node_count) {
      return InvalidArgument("edge ", i + 1, ": there is no node ",
                             first_node + last);
    }
    if (const absl::Status status = CheckAmount("cost", edge.cost);
        !status.ok()) {
      return AddErrorContext(status, "edge ", i + 1);
    }
    edge.length = GetStraightLength(spec, edge.from, edge.to);
  }
  return MakeGraph(std::move(spec));
}

absl::Status GraphBuilder::StoreNode(const Node& node) {
  const size_t earlier = spec_.node_ids.size();
  REPLAN_RETURN_IF_ERROR(CheckGraphSize("nodes", earlier + 1, limits::kNodes));
  REPLAN_RETURN_IF_ERROR(AddUniqueId(node.id, spec_.node_ids));
  if (spec_.points.size() != (node.point ? earlier : 0)) {
    return InvalidArgument("it has ", node.point ? "" : "no ",
                           "coordinates, unlike ",
                           QuoteText(spec_.node_ids.GetName(0)),
                           "; give them for every node or for none");
  }
  if (node.point) {
    REPLAN_RETURN_IF_ERROR(CheckPoint(*node.point));
    spec_.points.push_back(*node.point);
  }
  REPLAN_ASSIGN_OR_RETURN(const uint32_t level,
                          InternName("level", node.level, spec_.levels));
  spec_.node_levels.push_back(level);
  return absl::OkStatus();
}

absl::Status GraphBuilder::StoreEdge(Edge& edge) {
  REPLAN_RETURN_IF_ERROR(
      CheckGraphSize("edges", spec_.edges.size() + 1, limits::kEdges));
  REPLAN_ASSIGN_OR_RETURN(const uint32_t from, GetIndex(edge.from));
  REPLAN_ASSIGN_OR_RETURN(const uint32_t to, GetIndex(edge.to));
  if (!edge.cost && !edge.length && spec_.points.empty()) {
    return InvalidArgument(
        "it needs a cost, since its nodes have no coordinates");
  }
  const double length =
      edge.length.value_or(GetStraightLength(spec_, from, to));
  const double cost = edge.cost.value_or(length);
  REPLAN_RETURN_IF_ERROR(CheckAmount("length", length));
  REPLAN_RETURN_IF_ERROR(CheckAmount("cost", cost));
  REPLAN_RETURN_IF_ERROR(StoreDetails(edge));
  if (!edge.id.empty()) {
    REPLAN_RETURN_IF_ERROR(AddUniqueId(edge.id, spec_.edge_ids));
  }
  if (!edge.shared_id.empty()) {
    shared_ids_.emplace_back(spec_.edges.size(), edge.shared_id);
  }
  edge_has_id_.push_back(!edge.id.empty());
  spec_.edges.push_back({from, to, cost, length});
  return absl::OkStatus();
}

absl::Status GraphBuilder::StoreDetails(Edge& edge) {
  if (edge.rules.empty() && edge.delay == 0 && !edge.locked &&
      edge.curves.empty()) {
    return absl::OkStatus();
  }
  REPLAN_RETURN_IF_ERROR(CheckAmount("delay", edge.delay));
  for (const std::vector<Point>& curve : edge.curves) {
    if (spec_.points.empty()) {
      return InvalidArgument(
          "it has a curve, but its nodes have no coordinates");
    }
    if (curve.size() < 2)
      return InvalidArgument("a curve needs at least two points");
    for (const Point point : curve) {
      REPLAN_RETURN_IF_ERROR(CheckPoint(point));
    }
  }
  EdgeDetails details{.delay = edge.delay,
                      .locked = edge.locked,
                      .curves = std::move(edge.curves)};
  for (const Rule& rule : edge.rules) {
    REPLAN_RETURN_IF_ERROR(CheckAmount("speed limit", rule.speed_limit));
    REPLAN_RETURN_IF_ERROR(CheckAmount("stretch", rule.stretch));
    uint32_t type = rule.type ? EdgeRule::kNoType : EdgeRule::kAnyType;
    if (rule.type && !rule.type->empty()) {
      REPLAN_ASSIGN_OR_RETURN(
          type, InternName("vehicle type", *rule.type, spec_.vehicle_types));
    }
    details.rules.push_back(
        {type, rule.loaded, rule.unloaded, rule.speed_limit, rule.stretch});
  }
  spec_.edge_details.emplace(spec_.edges.size(), std::move(details));
  return absl::OkStatus();
}

absl::Status GraphBuilder::StoreStation(std::string_view id,
                                        std::span<const std::string> nodes) {
  REPLAN_RETURN_IF_ERROR(CheckGraphSize(
      "stations", spec_.station_nodes.size() + 1, limits::kNodes));
  if (nodes.empty()) return InvalidArgument("it has no nodes");
  REPLAN_RETURN_IF_ERROR(AddUniqueId(id, spec_.station_ids));
  std::vector<uint32_t>& indices = spec_.station_nodes.emplace_back();
  for (const std::string& node : nodes) {
    REPLAN_ASSIGN_OR_RETURN(indices.emplace_back(), GetIndex(node));
  }
  std::sort(indices.begin(), indices.end());
  indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
  return absl::OkStatus();
}

absl::StatusOr<uint32_t> GraphBuilder::GetIndex(std::string_view node) const {
  if (const std::optional<uint32_t> index = FindNode(node)) return *index;
  return InvalidArgument("there is no node ", QuoteText(node));
}

absl::Status GraphBuilder::AddUniqueId(std::string_view id,
                                       IdTable& table) const {
  if (id.empty()) return InvalidArgument("the id is empty");
  REPLAN_RETURN_IF_ERROR(CheckIdText("id", id));
  if (table.Add(id, equality_)) return absl::OkStatus();
  return InvalidArgument(
      "the id is used twice",
      table.Find(id, IdEquality::kBytes)
          ? ""
          : ", in two Unicode forms that are equal under NFC");
}

absl::StatusOr<uint32_t> GraphBuilder::InternName(const char* what,
                                                  std::string_view name,
                                                  IdTable& table) const {
  if (const auto index = table.Find(name, equality_)) return *index;
  REPLAN_RETURN_IF_ERROR(CheckIdText(what, name));
  table.Add(name, equality_);
  return table.size() - 1;
}

void GraphBuilder::GenerateEdgeIds() {
  constexpr size_t kMaxSuffixBytes = 12;
  const IdTable given = std::exchange(spec_.edge_ids, {});
  uint32_t next_given = 0;
  // Avoids retrying the same suffixes for many parallel edges.
  absl::flat_hash_map<std::string, uint32_t> repeats;
  for (size_t i = 0; i < spec_.edges.size(); ++i) {
    if (edge_has_id_[i]) {
      spec_.edge_ids.Add(given.GetName(next_given++), equality_);
      continue;
    }
    std::string stem =
        absl::StrCat(spec_.node_ids.GetName(spec_.edges[i].from), ">",
                     spec_.node_ids.GetName(spec_.edges[i].to));
    if (stem.size() + kMaxSuffixBytes > limits::kIdBytes) stem = "edge";
    std::string id = stem;
    while (given.Find(id, equality_) || !spec_.edge_ids.Add(id, equality_)) {
      id = absl::StrCat(stem, "#", 1 + ++repeats[stem]);
    }
  }
}

}  // namespace replan
