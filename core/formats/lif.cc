// Where a key has several names, the first is that of LIF 1.0 and the others
// are those of the drafts of 2.0.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <set>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/formats/file_limits.h"
#include "core/formats/lif_trajectory.h"
#include "core/formats/lines.h"
#include "core/formats/readers.h"
#include "core/map/graph_builder.h"

namespace replan {
namespace {

struct LifLayout {
  Value value;
  // 0 for a layout at the top level; otherwise its origin's index plus 1.
  size_t origin = 0;
};

absl::StatusOr<std::vector<LifLayout>> ReadLifLayouts(Value root,
                                                      Notes& notes) {
  REPLAN_ASSIGN_OR_RETURN(auto parents, root["origins"].GetItems());
  if (parents.size() > 1) {
    notes.Add(
        "each origin keeps its own coordinates, so the length of an edge "
        "between two origins is not physical");
  }
  parents.insert(parents.begin(), root);
  std::vector<LifLayout> layouts;
  for (size_t origin = 0; origin < parents.size(); ++origin) {
    REPLAN_ASSIGN_OR_RETURN(const auto items,
                            parents[origin]["layouts"].GetItems());
    for (const Value& layout : items) layouts.push_back({layout, origin});
  }
  return layouts;
}

// The level of the layout's nodes that have no mapId of their own.
std::string_view GetLifFallbackLevel(Value layout,
                                     const std::vector<Value>& nodes) {
  for (const Value& node : nodes) {
    if (node["mapId"].filled()) return node["mapId"].text();
  }
  return layout["layoutId"].text();
}

class LifReader {
 public:
  LifReader(ImportRules rules, Notes& notes)
      : rules_(rules), notes_(notes), builder_(GetIdEquality(rules)) {}

  MapOrError Read(Value root) && {
    REPLAN_ASSIGN_OR_RETURN(const auto layouts, ReadLifLayouts(root, notes_));
    // An edge or station may name a node of a later layout.
    for (const auto& [layout, origin] : layouts) {
      REPLAN_RETURN_IF_ERROR(ReadNodes(layout, origin));
    }
    for (const auto& [layout, origin] : layouts) {
      REPLAN_ASSIGN_OR_RETURN(const auto edges, layout["edges"].GetItems());
      for (const Value& edge : edges) REPLAN_RETURN_IF_ERROR(ReadEdge(edge));
      REPLAN_ASSIGN_OR_RETURN(const auto stations,
                              layout["stations"].GetItems());
      for (const Value& station : stations) {
        REPLAN_RETURN_IF_ERROR(ReadStation(station));
      }
    }
    return std::move(builder_).Build();
  }

 private:
  using Rule = GraphBuilder::Rule;

  absl::Status ReadNodes(Value layout, size_t origin) {
    REPLAN_ASSIGN_OR_RETURN(const auto nodes, layout["nodes"].GetItems());
    const std::string_view stated = layout["layoutLevelId"].text();
    const std::string_view fallback = GetLifFallbackLevel(layout, nodes);
    for (const Value& node : nodes) {
      std::string_view level = stated.empty() ? node["mapId"].text() : stated;
      if (level.empty()) level = fallback;
      if (origin > 0 &&
          level_origins_.try_emplace(level, origin).first->second != origin) {
        REPLAN_RETURN_IF_ERROR(layout.AnnotateError(EnforceCheck(
            InvalidArgument(
                "two origins have the level ", QuoteText(level),
                ", so a point on it is ambiguous; give their layouts "
                "different values of layoutLevelId"),
            rules_, notes_)));
      }
      REPLAN_RETURN_IF_ERROR(ReadNode(node, level));
    }
    return absl::OkStatus();
  }

  absl::Status ReadNode(Value node, std::string_view level) {
    REPLAN_ASSIGN_OR_RETURN(const std::string_view id,
                            node["nodeId"].GetText());
    REPLAN_ASSIGN_OR_RETURN(const Point point,
                            ReadLifPoint(node["nodePosition"]));
    REPLAN_RETURN_IF_ERROR(
        node.AnnotateError(builder_.AddNode({id, point, level})));
    const uint32_t index = node_count_++;
    REPLAN_ASSIGN_OR_RETURN(const auto entries,
                            node.FindFirstOf({"vehicleTypeNodeProperties",
                                              "mobileRobotTypeNodeProperties"})
                                .GetItems());
    for (const Value& entry : entries) {
      REPLAN_ASSIGN_OR_RETURN(const std::vector<Rule> rules,
                              ReadRules(entry, id));
      for (const Rule& rule : rules) {
        for (const uint32_t type : {GetTypeIndex(rule), EdgeRule::kNoType}) {
          Loads& loads = node_loads_[{index, type}];
          loads.loaded |= rule.loaded;
          loads.unloaded |= rule.unloaded;
        }
      }
      if (ParseNumber<double>(entry["theta"].text())) {
        notes_.Count("orientations are not honoured at nodes", id);
      }
    }
    return absl::OkStatus();
  }

  absl::Status ReadEdge(Value value) {
    GraphBuilder::Edge edge;
    REPLAN_ASSIGN_OR_RETURN(edge.id, value["edgeId"].GetText());
    REPLAN_ASSIGN_OR_RETURN(edge.from, value["startNodeId"].GetText());
    REPLAN_ASSIGN_OR_RETURN(edge.to, value["endNodeId"].GetText());
    REPLAN_ASSIGN_OR_RETURN(const auto entries,
                            value
                                .FindFirstOf({"vehicleTypeEdgeProperties",
                                              "mobileRobotTypeEdgeProperties"})
                                .GetItems());
    for (const Value& entry : entries) {
      REPLAN_RETURN_IF_ERROR(ReadEdgeProperties(entry, edge));
    }
    if (entries.empty()) {
      notes_.Count(
          "edges that list no vehicle type are only for vehicles that name "
          "none",
          edge.id);
      RestrictToNodes(edge, edge.rules.emplace_back(Rule{.type = ""}));
    }
    for (Rule& rule : edge.rules) {
      rule.stretch = edge.length ? rule.stretch / *edge.length : 1;
    }
    if (edge.curves.size() == 1 && edge.curves[0].size() == 2) {
      edge.curves.clear();
    }
    return value.AnnotateError(builder_.AddEdge(std::move(edge)));
  }

  // Sets the edge's length to the shortest nonzero trajectory length so far,
  // and each rule's stretch to the length of its own trajectory.
  absl::Status ReadEdgeProperties(Value entry, GraphBuilder::Edge& edge) {
    const absl::StatusOr<Point> from = builder_.GetNodePoint(edge.from);
    const absl::StatusOr<Point> to = builder_.GetNodePoint(edge.to);
    // AddEdge reports the missing node.
    if (!from.ok() || !to.ok()) return absl::OkStatus();
    REPLAN_ASSIGN_OR_RETURN(
        LifTrajectory trajectory,
        ReadLifTrajectory(entry["trajectory"], *from, *to, edge.id,
                          curve_points_left_, notes_));
    Curve& driven_curve = trajectory.curve;
    if (driven_curve.length > 0) {
      edge.length = std::min(driven_curve.length,
                             edge.length.value_or(driven_curve.length));
    }
    if (edge.curves.empty() || edge.curves.back() != driven_curve.points) {
      edge.curves.push_back(std::move(driven_curve.points));
    }
    if (!trajectory.unusable_outline.empty()) {
      edge.curves.push_back(std::move(trajectory.unusable_outline));
    }
    REPLAN_ASSIGN_OR_RETURN(
        const double speed,
        entry.FindFirstOf({"maxSpeed", "maximumSpeed"}).GetNumberOr(NAN));
    // A stored map whose editor wrote 0 on every edge must stay usable.
    const bool forbidden = speed <= 0 && rules_ == ImportRules::kCurrent;
    if (speed <= 0) {
      notes_.Count(
          forbidden
              ? "a maxSpeed that is not positive forbids edges to that type"
              : "a maxSpeed that is not positive is taken as no limit on edges",
          edge.id);
    }
    REPLAN_ASSIGN_OR_RETURN(std::vector<Rule> rules, ReadRules(entry, edge.id));
    for (Rule& rule : rules) {
      rule.speed_limit = speed > 0 ? speed : 0;
      rule.stretch = driven_curve.length;
      if (forbidden) rule.loaded = rule.unloaded = false;
      RestrictToNodes(edge, rule);
      edge.rules.push_back(rule);
    }
    NoteEdgeProperties(entry, edge.id);
    return absl::OkStatus();
  }

  uint32_t GetTypeIndex(const Rule& rule) const {
    return builder_.FindVehicleType(*rule.type).value_or(EdgeRule::kNoType);
  }

  void RestrictToNodes(const GraphBuilder::Edge& edge, Rule& rule) {
    const uint32_t type = GetTypeIndex(rule);
    for (const std::string_view id : {edge.from, edge.to}) {
      const std::optional<uint32_t> node = builder_.FindNode(id);
      // AddEdge reports the missing node.
      if (!node) return;
      auto found = node_loads_.find({*node, type});
      if (found == node_loads_.end() && type != EdgeRule::kNoType) {
        notes_.Count("edges are closed to a type that one of their nodes lacks",
                     edge.id);
        rule.type = "";
        found = node_loads_.find({*node, EdgeRule::kNoType});
      }
      if (found == node_loads_.end()) continue;
      rule.loaded &= found->second.loaded;
      rule.unloaded &= found->second.unloaded;
    }
  }

  void NoteEdgeProperties(Value entry, std::string_view edge) {
    const auto limits_turns = [entry](const char* key) {
      return entry[key].filled() &&
             !EqualsIgnoringCase(entry[key].text(), "BOTH");
    };
    if (entry.FindFirstOf({"vehicleOrientation", "mobileRobotOrientations"})
            .filled() ||
        entry.FindFirstOf({"maxRotationSpeed", "maximumRotationSpeed"})
            .filled() ||
        ParseFlag(entry["rotationAllowed"].text()) == false ||
        limits_turns("rotationAtStartNodeAllowed") ||
        limits_turns("rotationAtEndNodeAllowed")) {
      notes_.Count("orientation and rotation rules are not honoured on edges",
                   edge);
    }
    if (entry
            .FindFirstOf({"minHeight", "maxHeight", "maximumMobileRobotHeight",
                          "minimumLoadHandlingDeviceHeight"})
            .filled()) {
      notes_.Count("height limits are not honoured on edges", edge);
    }
    if (ParseFlag(entry["reentryAllowed"].text()) == false) {
      notes_.Count("reentryAllowed is not honoured on edges", edge);
    }
  }

  // One rule for each type that the properties of a node or edge are for.
  absl::StatusOr<std::vector<Rule>> ReadRules(Value entry,
                                              std::string_view id) {
    Rule rule;
    const Value load = entry["loadRestriction"];
    REPLAN_ASSIGN_OR_RETURN(rule.loaded, load["loaded"].GetFlagOr(true));
    REPLAN_ASSIGN_OR_RETURN(rule.unloaded, load["unloaded"].GetFlagOr(true));
    if (rule.loaded && load["loadSetNames"].filled()) {
      notes_.Count("load sets are not distinguished, so any load may use", id);
    }
    if (entry.FindFirstOf({"actions", "requiredActions"}).filled()) {
      notes_.Count("actions take no time and are left to the fleet at", id);
    }
    REPLAN_ASSIGN_OR_RETURN(
        std::vector<Value> types,
        entry
            .FindFirstOf(
                {"vehicleTypeIds", "mobileRobotTypeIds", "mobileRobotTypes"})
            .GetItems());
    if (types.empty()) {
      types = {entry.FindFirstOf({"vehicleTypeId", "mobileRobotTypeId"})};
    }
    std::vector<Rule> rules;
    for (const Value& type : types) {
      REPLAN_ASSIGN_OR_RETURN(rule.type, ReadType(type));
      REPLAN_RETURN_IF_ERROR(
          type.AnnotateError(builder_.AddVehicleType(*rule.type)));
      rules.push_back(rule);
    }
    return rules;
  }

  absl::StatusOr<std::string_view> ReadType(Value type) {
    if (!type.is_mapping()) return type.GetText();
    REPLAN_ASSIGN_OR_RETURN(const auto manufacturer,
                            type["manufacturer"].GetText());
    REPLAN_ASSIGN_OR_RETURN(const auto series, type["seriesName"].GetText());
    return *joined_types_
                .insert(absl::StrCat(ToAbsl(manufacturer), ".", ToAbsl(series)))
                .first;
  }

  absl::Status ReadStation(Value station) {
    REPLAN_ASSIGN_OR_RETURN(const auto id, station["stationId"].GetText());
    REPLAN_ASSIGN_OR_RETURN(const auto ids,
                            station["interactionNodeIds"].GetItems());
    std::vector<std::string> nodes;
    for (const Value& node : ids) {
      REPLAN_ASSIGN_OR_RETURN(nodes.emplace_back(), node.GetText());
    }
    if (!nodes.empty())
      return station.AnnotateError(builder_.AddStation(id, nodes));
    notes_.Count("stations without an interaction node are left out", id);
    return absl::OkStatus();
  }

  struct Loads {
    bool loaded = false;
    bool unloaded = false;
  };

  const ImportRules rules_;
  Notes& notes_;
  GraphBuilder builder_;
  uint32_t node_count_ = 0;
  // By the indices of node and vehicle type. EdgeRule::kNoType has the loads
  // that any of the node's types may carry.
  absl::flat_hash_map<std::pair<uint32_t, uint32_t>, Loads> node_loads_;
  absl::flat_hash_map<std::string_view, size_t> level_origins_;
  // Holds the names of the types that come as manufacturer and series.
  std::set<std::string> joined_types_;
  size_t curve_points_left_ = limits::kCurvePoints;
};

}  // namespace

MapOrError ReadLif(Value root, ImportRules rules, Notes& notes) {
  return LifReader(rules, notes).Read(root);
}

}  // namespace replan
