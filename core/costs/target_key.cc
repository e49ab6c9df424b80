#include "core/costs/target_key.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/map/graph_builder.h"

namespace replan {
namespace {

// The length comes first, in one byte where it fits, so that no key is a prefix
// of another and most keys need no allocation.
void AppendId(const std::string& id, std::string& key) {
  constexpr size_t kLongIdMark = 254;
  key += static_cast<char>(std::min(id.size(), kLongIdMark));
  if (id.size() >= kLongIdMark) absl::StrAppend(&key, id.size(), ":");
  key += id;
}

std::string EncodeId(char tag, const std::string& id) {
  std::string key(1, tag);
  AppendId(id, key);
  return key;
}

std::string GetCanonicalId(const std::string& id, const GraphSpec* graph,
                           IdTable GraphSpec::*ids) {
  const std::optional<std::string> normalized = NormalizeId(id);
  if (!normalized ||
      (graph != nullptr &&
       (graph->*ids).Find(id) != (graph->*ids).Find(*normalized))) {
    return id;
  }
  return *normalized;
}

std::string EncodeNode(const NodeRef& node, const GraphSpec* graph) {
  return EncodeId('n', GetCanonicalId(node.id, graph, &GraphSpec::node_ids));
}

std::string EncodeStation(const StationRef& station, const GraphSpec* graph) {
  return EncodeId('t',
                  GetCanonicalId(station.id, graph, &GraphSpec::station_ids));
}

// The key's prefix, and the rest of it.
std::pair<std::string, std::string> EncodeEdge(const EdgeRef& edge,
                                               const GraphSpec* graph) {
  const DirectedLane directed = SplitEdgeId(edge.id);
  const std::string lane =
      GetCanonicalId(directed.lane, graph, &GraphSpec::edge_ids);
  size_t end = lane.find_last_not_of("0123456789");
  if (end == std::string::npos || lane[end] != '#') end = lane.size();
  return {EncodeId('e', lane.substr(0, end)),
          lane.substr(end) + directed.suffix};
}

void AppendDouble(double value, std::string& key) {
  value += 0.0;  // Turns -0 into 0.
  key.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void AppendStepEnd(const Location& end, const GraphSpec* graph,
                   std::string& key) {
  if (const auto* node = std::get_if<NodeRef>(&end.place)) {
    return AppendId(GetCanonicalId(node->id, graph, &GraphSpec::node_ids), key);
  }
  // No id's length starts with this byte.
  key += '\xFF';
  if (const auto* station = std::get_if<StationRef>(&end.place)) {
    key += EncodeStation(*station, graph);
    return;
  }
  key += EncodeId('l', end.level);
  if (const auto* cell = std::get_if<Cell>(&end.place)) {
    absl::StrAppend(&key, "c", cell->x, ",", cell->y, ";");
  } else if (const auto* point = std::get_if<Point>(&end.place)) {
    key += 'p';
    AppendDouble(point->x, key);
    AppendDouble(point->y, key);
  }
}

template <typename End>
bool HasEnds(const Step& step) {
  return std::holds_alternative<End>(step.from.place) &&
         std::holds_alternative<End>(step.to.place);
}

}  // namespace

TargetKind GetTargetKind(const Target& target) {
  if (const auto* step = std::get_if<Step>(&target)) {
    if (HasEnds<NodeRef>(*step)) return TargetKind::kNodeStep;
    return HasEnds<Cell>(*step) ? TargetKind::kCellStep
                                : TargetKind::kOtherStep;
  }
  if (std::holds_alternative<CellRect>(target)) return TargetKind::kRect;
  if (std::holds_alternative<Area>(target)) return TargetKind::kArea;
  if (std::holds_alternative<EdgeRef>(target)) return TargetKind::kEdge;
  if (std::holds_alternative<NodeRef>(target)) return TargetKind::kNode;
  return TargetKind::kStation;
}

std::string GetTargetKey(const Target& target, const GraphSpec* graph) {
  if (const auto* step = std::get_if<Step>(&target)) {
    std::string key = "s";
    AppendStepEnd(step->to, graph, key);
    AppendStepEnd(step->from, graph, key);
    return key;
  }
  if (const auto* area = std::get_if<Area>(&target)) {
    std::string key = EncodeId('a', area->level);
    for (const Point& corner : area->corners) {
      AppendDouble(corner.x, key);
      AppendDouble(corner.y, key);
    }
    return key;
  }
  if (const auto* edge = std::get_if<EdgeRef>(&target)) {
    const auto [prefix, rest] = EncodeEdge(*edge, graph);
    return prefix + rest;
  }
  if (const auto* node = std::get_if<NodeRef>(&target)) {
    return EncodeNode(*node, graph);
  }
  return EncodeStation(std::get<StationRef>(target), graph);
}

std::string GetStepKeyPrefix(const NodeRef& to, const GraphSpec* graph) {
  return EncodeId('s', GetCanonicalId(to.id, graph, &GraphSpec::node_ids));
}

std::string GetEdgeKeyPrefix(const EdgeRef& edge, const GraphSpec* graph) {
  return EncodeEdge(edge, graph).first;
}

DirectedLane SplitEdgeId(const std::string& id) {
  for (const std::string_view suffix : {kForwardSuffix, kReverseSuffix}) {
    if (id.ends_with(suffix)) {
      return {id.substr(0, id.size() - suffix.size()), std::string(suffix)};
    }
  }
  return {id, ""};
}

}  // namespace replan
