#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/formats/closure_flags.h"
#include "core/formats/lines.h"
#include "core/formats/readers.h"
#include "core/map/graph_builder.h"

namespace replan {
namespace {

// GIS tools write the whole numbers of a column with gaps as "7.0".
absl::StatusOr<std::string_view> ReadFeatureId(Value value) {
  REPLAN_ASSIGN_OR_RETURN(std::string_view id, value.GetText());
  if (id.ends_with(".0") && ParseNumber<double>(id)) id.remove_suffix(2);
  return id;
}

// Whether the coordinates of a LineString or MultiLineString have more than two
// points, each of which is a list of two or three numbers.
bool HasBend(Value coordinates) { return coordinates.CountScalars() > 6; }

class GeoJsonReader {
 public:
  GeoJsonReader(ImportRules rules, Notes& notes)
      : rules_(rules), notes_(notes), builder_(GetIdEquality(rules)) {}

  MapOrError Read(Value root) && {
    REPLAN_ASSIGN_OR_RETURN(const auto features, root["features"].GetItems());
    std::vector<Value> edges;
    for (const Value& feature : features) {
      const std::string_view type = feature["geometry"]["type"].text();
      if (EqualsIgnoringCase(type, "Point")) {
        REPLAN_RETURN_IF_ERROR(ReadNode(feature));
      } else if (EqualsIgnoringCase(type, "LineString") ||
                 EqualsIgnoringCase(type, "MultiLineString") ||
                 feature["properties"]["startid"].given()) {
        edges.push_back(feature);
      } else {
        notes_.Count("features that are neither points nor lines are ignored",
                     type);
      }
    }
    if (edges.empty())
      return InvalidArgument("there is no LineString to be an edge");
    for (const Value& edge : edges) REPLAN_RETURN_IF_ERROR(ReadEdge(edge));
    return std::move(builder_).Build();
  }

 private:
  absl::Status ReadNode(Value feature) {
    const Value properties = feature["properties"];
    REPLAN_ASSIGN_OR_RETURN(const auto id, ReadFeatureId(properties["id"]));
    const Value coordinates = feature["geometry"]["coordinates"];
    REPLAN_ASSIGN_OR_RETURN(const auto numbers, coordinates.GetItems());
    if (numbers.size() < 2) return coordinates.Error("must be [x, y]");
    Point point;
    REPLAN_ASSIGN_OR_RETURN(point.x, numbers[0].GetNumber());
    REPLAN_ASSIGN_OR_RETURN(point.y, numbers[1].GetNumber());
    const std::string_view frame =
        properties["frame"].filled() ? properties["frame"].text() : "map";
    if (!frame_) frame_ = frame;
    if (frame != *frame_) {
      REPLAN_RETURN_IF_ERROR(feature.AnnotateError(EnforceCheck(
          InvalidArgument("the node is in the frame ", QuoteText(frame),
                          ", but the first is in ", QuoteText(*frame_),
                          "; transform all nodes to one frame"),
          rules_, notes_)));
    } else if (frame != "map") {
      notes_.List("coordinates, in requests too, are in the frame", frame);
    }
    REPLAN_ASSIGN_OR_RETURN(const bool closed, IsClosed(properties));
    is_node_closed_.push_back(closed);
    return feature.AnnotateError(builder_.AddNode({id, point}));
  }

  absl::Status ReadEdge(Value feature) {
    const Value properties = feature["properties"];
    GraphBuilder::Edge edge;
    REPLAN_ASSIGN_OR_RETURN(edge.from, ReadFeatureId(properties["startid"]));
    REPLAN_ASSIGN_OR_RETURN(edge.to, ReadFeatureId(properties["endid"]));
    if (properties["id"].given()) {
      REPLAN_ASSIGN_OR_RETURN(edge.id, ReadFeatureId(properties["id"]));
    }
    const std::string id = MakeUniqueId(edge.id);
    if (id != edge.id) {
      // A stored change to the id covered the first edge alone.
      if (rules_ == ImportRules::kCurrent) edge.shared_id = edge.id;
      notes_.Count(edge.shared_id.empty()
                       ? "edges that repeat an id are renamed, and a change to "
                         "that id reaches only the first"
                       : "edges that repeat an id are renamed, and a change to "
                         "that id covers them all",
                   id);
    }
    edge.id = id;
    REPLAN_ASSIGN_OR_RETURN(const double length, GetEdgeLength(edge, feature));
    REPLAN_ASSIGN_OR_RETURN(edge.cost, ReadCost(properties, id, length));
    REPLAN_ASSIGN_OR_RETURN(
        const double speed_limit,
        properties["metadata"]["abs_speed_limit"].GetNumberOr(0));
    if (speed_limit != 0) edge.rules = {{.speed_limit = speed_limit}};
    if (HasBend(feature["geometry"]["coordinates"])) {
      notes_.Count(
          "as in Nav2, vehicles drive straight from node to node on edges that "
          "are drawn with more than two points",
          id);
    }
    REPLAN_ASSIGN_OR_RETURN(edge.locked, IsClosed(properties));
    // Closing a node closes the edges into it.
    edge.locked |= is_node_closed_[builder_.FindNode(edge.to).value_or(0)];
    if (edge.locked) {
      notes_.Count("edges are locked until a change opens them", id);
    }
    return feature.AnnotateError(builder_.AddEdge(std::move(edge)));
  }

  // Also notes the keys that nothing reads.
  absl::StatusOr<bool> IsClosed(Value properties) {
    REPLAN_ASSIGN_OR_RETURN(
        const bool closed, ReadClosureFlags(properties,
                                            {"id", "startid", "endid", "frame",
                                             "cost", "overridable", "metadata"},
                                            rules_, notes_));
    const Value metadata = properties["metadata"];
    if (!metadata.is_mapping()) return closed;
    REPLAN_ASSIGN_OR_RETURN(const bool closed_by_metadata,
                            ReadClosureFlags(metadata,
                                             {"speed_limit", "abs_speed_limit",
                                              "penalty", "abs_time_taken"},
                                             rules_, notes_));
    const std::string_view penalty = Trim(metadata["penalty"].text());
    return closed || closed_by_metadata || EqualsIgnoringCase(penalty, "inf") ||
           EqualsIgnoringCase(penalty, "infinity");
  }

  std::string MakeUniqueId(std::string_view given) {
    std::string id(given);
    if (!builder_.HasEdge(id)) return id;
    int& repeats = repeats_[id];
    while (builder_.HasEdge(id)) {
      id = absl::StrCat(ToAbsl(given), "#", 1 + ++repeats);
    }
    return id;
  }

  absl::StatusOr<double> GetEdgeLength(const GraphBuilder::Edge& edge,
                                       Value feature) const {
    const absl::StatusOr<Point> from = builder_.GetNodePoint(edge.from);
    const absl::StatusOr<Point> to = builder_.GetNodePoint(edge.to);
    REPLAN_RETURN_IF_ERROR(feature.AnnotateError(from.status()));
    REPLAN_RETURN_IF_ERROR(feature.AnnotateError(to.status()));
    return Distance(*from, *to);
  }

  // As Nav2's route server with its distance scorer.
  absl::StatusOr<double> ReadCost(Value properties, std::string_view id,
                                  double length) {
    REPLAN_ASSIGN_OR_RETURN(const bool overridable,
                            properties["overridable"].GetFlagOr(true));
    REPLAN_ASSIGN_OR_RETURN(const double cost,
                            properties["cost"].GetNumberOr(0));
    const Value metadata = properties["metadata"];
    if (metadata.FindFirstOf({"penalty", "abs_time_taken"}).filled()) {
      notes_.Count("penalty and abs_time_taken are not added to the costs of",
                   id);
    }
    if (!overridable) {
      if (metadata["speed_limit"].filled()) {
        notes_.Count("speed_limit does not change the fixed costs of edges",
                     id);
      }
      if (cost > 0) return cost;
      return properties["cost"].Error(
          "must be positive where overridable is false");
    }
    if (cost != 0) {
      notes_.Count("costs of overridable edges are replaced by their lengths",
                   id);
    }
    REPLAN_ASSIGN_OR_RETURN(const double speed,
                            metadata["speed_limit"].GetNumberOr(1));
    if (speed <= 0) return metadata["speed_limit"].Error("must be positive");
    if (speed <= 1) return length / speed;
    constexpr double kFullSpeedPercent = 100;
    notes_.Count(
        "a speed_limit above 1 is a percentage, of at most 100, on edges", id);
    return length * kFullSpeedPercent / std::min(speed, kFullSpeedPercent);
  }

  const ImportRules rules_;
  Notes& notes_;
  GraphBuilder builder_;
  // The frame of the first node.
  std::optional<std::string_view> frame_;
  // By node index.
  std::vector<bool> is_node_closed_;
  absl::flat_hash_map<std::string, int> repeats_;
};

}  // namespace

MapOrError ReadGeoJson(Value root, ImportRules rules, Notes& notes) {
  return GeoJsonReader(rules, notes).Read(root);
}

}  // namespace replan
