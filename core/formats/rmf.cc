#include <algorithm>
#include <map>
#include <utility>

#include "core/formats/closure_flags.h"
#include "core/formats/lines.h"
#include "core/formats/readers.h"
#include "core/map/graph_builder.h"

namespace replan {
namespace {

// The nominal times of Open-RMF's own loader, in seconds.
constexpr double kDoorDelay = 4 + 4;
constexpr double kLiftDoorDelay = 4;
constexpr double kLiftHopDelay = 1;
constexpr double kDockDelay = 5;
// Metres.
constexpr double kLiftAlignment = 0.1;

struct RmfVertex {
  Value entry;
  // Empty if it has none.
  std::string_view name;
  std::string_view level;
  size_t index_in_level = 0;
  Point point;
  std::string_view lift;
  // Locks the edges into it.
  bool closed = false;

  std::string Id() const {
    return name.empty() ? absl::StrCat(ToAbsl(level), ":", index_in_level)
                        : std::string(name);
  }
};

// [first, second, options], as both vertices and lanes are written.
struct RmfEntry {
  Value first;
  Value second;
  Value options;
};

absl::StatusOr<RmfEntry> ReadRmfEntry(Value entry) {
  REPLAN_ASSIGN_OR_RETURN(const std::vector<Value> items, entry.GetItems());
  if (items.size() > 3) {
    return entry.Error(
        "this looks like a traffic editor's building file; give a nav graph "
        "that was generated from it");
  }
  if (items.size() != 3 || (items[2].filled() && !items[2].is_mapping())) {
    return entry.Error("must be two numbers and a mapping of options");
  }
  return RmfEntry{items[0], items[1], items[2]};
}

class RmfReader {
 public:
  RmfReader(ImportRules rules, Notes& notes)
      : rules_(rules), notes_(notes), builder_(GetIdEquality(rules)) {}

  MapOrError Read(Value root) && {
    REPLAN_ASSIGN_OR_RETURN(const auto levels, root["levels"].GetMembers());
    std::vector<size_t> level_starts = {0};
    for (const Value& level : levels) {
      REPLAN_RETURN_IF_ERROR(ReadVertices(level));
      level_starts.push_back(vertices_.size());
    }
    for (const auto& [lift, stops] : lifts_) AlignLift(lift, stops);
    for (const RmfVertex& vertex : vertices_) {
      REPLAN_RETURN_IF_ERROR(vertex.entry.AnnotateError(
          builder_.AddNode({vertex.Id(), vertex.point, vertex.level})));
    }
    for (size_t i = 0; i < levels.size(); ++i) {
      const auto on_level = std::span(vertices_).subspan(
          level_starts[i], level_starts[i + 1] - level_starts[i]);
      REPLAN_ASSIGN_OR_RETURN(const auto lanes, levels[i]["lanes"].GetItems());
      for (const Value& lane : lanes) {
        REPLAN_RETURN_IF_ERROR(ReadLane(lane, on_level));
      }
    }
    for (const auto& [lift, stops] : lifts_) {
      REPLAN_RETURN_IF_ERROR(JoinLiftStops(stops));
    }
    return std::move(builder_).Build();
  }

 private:
  absl::Status ReadVertices(Value level) {
    REPLAN_ASSIGN_OR_RETURN(const auto entries, level["vertices"].GetItems());
    for (size_t i = 0; i < entries.size(); ++i) {
      REPLAN_ASSIGN_OR_RETURN(const RmfEntry entry, ReadRmfEntry(entries[i]));
      RmfVertex vertex{.entry = entries[i],
                       .name = entry.options["name"].text(),
                       .level = level.key(),
                       .index_in_level = i,
                       .lift = entry.options["lift"].text()};
      REPLAN_ASSIGN_OR_RETURN(vertex.point.x, entry.first.GetNumber());
      REPLAN_ASSIGN_OR_RETURN(vertex.point.y, entry.second.GetNumber());
      REPLAN_ASSIGN_OR_RETURN(
          vertex.closed,
          ReadClosureFlags(entry.options, {"name", "lift"}, rules_, notes_));
      if (!vertex.lift.empty()) lifts_[vertex.lift].push_back(vertices_.size());
      vertices_.push_back(vertex);
    }
    return absl::OkStatus();
  }

  void AlignLift(std::string_view lift, const std::vector<size_t>& stops) {
    Point low = vertices_[stops[0]].point;
    Point high = low;
    Point centroid;
    for (const size_t stop : stops) {
      const Point p = vertices_[stop].point;
      low = {std::min(low.x, p.x), std::min(low.y, p.y)};
      high = {std::max(high.x, p.x), std::max(high.y, p.y)};
      centroid = {centroid.x + p.x / stops.size(),
                  centroid.y + p.y / stops.size()};
    }
    if (std::max(high.x - low.x, high.y - low.y) > kLiftAlignment) {
      notes_.Count(
          "lifts whose stops lie over 0.1 m apart, which Open-RMF refuses, are "
          "joined as they are",
          lift);
      return;
    }
    for (const size_t stop : stops) vertices_[stop].point = centroid;
  }

  static absl::StatusOr<const RmfVertex*> FindLaneEnd(
      Value index, std::span<const RmfVertex> vertices) {
    const std::optional<size_t> number = ParseNumber<size_t>(index.text());
    if (number && *number < vertices.size()) return &vertices[*number];
    return index.Error(absl::StrCat("there is no vertex ",
                                    QuoteText(index.text()),
                                    " among the level's ", vertices.size()));
  }

  absl::Status ReadLane(Value lane, std::span<const RmfVertex> vertices) {
    REPLAN_ASSIGN_OR_RETURN(const RmfEntry entry, ReadRmfEntry(lane));
    REPLAN_ASSIGN_OR_RETURN(const auto* from,
                            FindLaneEnd(entry.first, vertices));
    REPLAN_ASSIGN_OR_RETURN(const auto* to,
                            FindLaneEnd(entry.second, vertices));
    const std::string from_id = from->Id();
    const std::string to_id = to->Id();
    GraphBuilder::Edge edge{.from = from_id, .to = to_id};
    if (from->lift.empty() != to->lift.empty()) {
      edge.delay = kLiftDoorDelay;
    } else if (from->lift != to->lift) {
      return lane.Error("the lane joins two different lifts");
    } else if (from->lift.empty() && entry.options["door_name"].filled()) {
      edge.delay = kDoorDelay;
    }
    if (entry.options["dock_name"].filled()) edge.delay += kDockDelay;
    REPLAN_ASSIGN_OR_RETURN(const double speed_limit,
                            entry.options["speed_limit"].GetNumberOr(0));
    if (speed_limit > 0) edge.rules = {{.speed_limit = speed_limit}};
    const std::string name = from_id + ">" + to_id;
    REPLAN_RETURN_IF_ERROR(NoteLaneOptions(entry.options, name));
    REPLAN_ASSIGN_OR_RETURN(
        edge.locked, ReadClosureFlags(entry.options,
                                      {"speed_limit", "door_name", "dock_name",
                                       "orientation_constraint", "mutex"},
                                      rules_, notes_));
    edge.locked |= to->closed;
    if (edge.locked) {
      notes_.Count("edges are locked until a change opens them", name);
    }
    return lane.AnnotateError(builder_.AddEdge(std::move(edge)));
  }

  absl::Status NoteLaneOptions(Value options, std::string_view lane) {
    if (const Value facing = options["orientation_constraint"];
        facing.filled()) {
      if (!EqualsIgnoringCase(facing.text(), "forward") &&
          !EqualsIgnoringCase(facing.text(), "backward")) {
        return facing.Error("must be forward or backward");
      }
      notes_.Count("orientation constraints are not honoured on lanes", lane);
    }
    if (options["mutex"].filled()) {
      notes_.Count("mutex groups are left to traffic control on lanes", lane);
    }
    return absl::OkStatus();
  }

  absl::Status JoinLiftStops(const std::vector<size_t>& stops) {
    for (size_t i = 1; i < stops.size(); ++i) {
      const std::string a = vertices_[stops[i - 1]].Id();
      const std::string b = vertices_[stops[i]].Id();
      REPLAN_RETURN_IF_ERROR(
          builder_.AddEdge({.from = a,
                            .to = b,
                            .delay = kLiftHopDelay,
                            .locked = vertices_[stops[i]].closed}));
      REPLAN_RETURN_IF_ERROR(
          builder_.AddEdge({.from = b,
                            .to = a,
                            .delay = kLiftHopDelay,
                            .locked = vertices_[stops[i - 1]].closed}));
    }
    return absl::OkStatus();
  }

  const ImportRules rules_;
  Notes& notes_;
  GraphBuilder builder_;
  std::vector<RmfVertex> vertices_;
  // Each lift's vertices, in the file's order.
  std::map<std::string_view, std::vector<size_t>> lifts_;
};

}  // namespace

MapOrError ReadRmf(Value root, ImportRules rules, Notes& notes) {
  return RmfReader(rules, notes).Read(root);
}

}  // namespace replan
