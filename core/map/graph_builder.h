#ifndef REPLAN_CORE_MAP_GRAPH_BUILDER_H_
#define REPLAN_CORE_MAP_GRAPH_BUILDER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/map/map.h"

namespace replan {

// A two-way lane is the edges ID and ID:reverse. A change to ID covers both;
// ID:forward names the first alone.
inline constexpr char kReverseSuffix[] = ":reverse";
inline constexpr char kForwardSuffix[] = ":forward";

// Checks a graph piece by piece and makes a Map of it. Add a node before the
// edges and stations that name it. An error names the piece and the cause, and
// ends the builder's use. Text is copied.
//
//   GraphBuilder builder;
//   status = builder.AddNode({.id = "A", .point = Point{0, 0}});
//   status = builder.AddEdge({.from = "A", .to = "B"});
//   auto map = std::move(builder).Build();
class GraphBuilder {
 public:
  // The maximum cost, length, delay or speed.
  static constexpr double kMaxValue = 1e15;

  struct Node {
    std::string_view id;
    // Either every node has one, or none has.
    std::optional<Point> point;
    std::string_view level;
  };

  // As EdgeRule.
  struct Rule {
    // Unset matches every vehicle; empty matches those that name no type.
    std::optional<std::string_view> type;
    bool loaded = true;
    bool unloaded = true;
    double speed_limit = 0;
    double stretch = 1;
  };

  struct Edge {
    // If empty, "from>to", so that it survives a reordering of the edges. "#2",
    // "#3" and so on are appended to duplicates.
    std::string_view id;
    std::string_view from;
    std::string_view to;
    // The length if unset.
    std::optional<double> cost;
    // Metres; the distance between the nodes if unset.
    std::optional<double> length;
    // As in EdgeDetails.
    std::vector<Rule> rules;
    double delay = 0;
    bool locked = false;
    std::vector<std::vector<Point>> curves;
    // The id of an earlier edge, if a change to that must cover this one too.
    std::string_view shared_id;
  };

  explicit GraphBuilder(IdEquality equality = IdEquality::kNfc)
      : equality_(equality) {}

  // Fails for a point that no node or curve may have.
  static absl::Status CheckPoint(Point point);

  absl::Status AddNode(const Node& node);
  absl::Status AddEdge(Edge edge);
  absl::Status AddStation(std::string_view id,
                          std::span<const std::string> nodes,
                          bool locked = false);
  // Makes a type known even if no rule names it. An empty name adds nothing.
  absl::Status AddVehicleType(std::string_view name);

  // Nodes and vehicle types count from 0 in the order they were added.
  std::optional<uint32_t> FindNode(std::string_view id) const;
  std::optional<uint32_t> FindVehicleType(std::string_view name) const;
  bool IsOnLevel(uint32_t node, std::string_view level) const;
  bool HasEdge(std::string_view id) const;
  // An error if there is no such node, or it has no coordinates.
  absl::StatusOr<Point> GetNodePoint(std::string_view node) const;

  absl::StatusOr<std::shared_ptr<const Map>> Build() &&;

  // For large graphs whose ids are just numbers: nodes count from `first_node`
  // and edges from 1. The edges refer to nodes by index, and their lengths are
  // filled in from `points`, which may be empty.
  static absl::StatusOr<std::shared_ptr<const Map>> BuildNumbered(
      uint32_t first_node, uint32_t node_count, std::vector<Point> points,
      std::vector<GraphSpec::Edge> edges);

 private:
  absl::Status StoreNode(const Node& node);
  absl::Status StoreEdge(Edge& edge);
  absl::Status StoreDetails(Edge& edge);
  absl::Status StoreStation(std::string_view id,
                            std::span<const std::string> nodes);
  absl::StatusOr<uint32_t> GetIndex(std::string_view node) const;
  absl::Status AddUniqueId(std::string_view id, IdTable& table) const;
  absl::StatusOr<uint32_t> InternName(const char* what, std::string_view name,
                                      IdTable& table) const;
  void GenerateEdgeIds();

  IdEquality equality_;
  // Until Build, its edge_ids holds only the ids that were given.
  GraphSpec spec_;
  std::vector<bool> edge_has_id_;
  // The index of each edge that has a shared_id, and that id.
  std::vector<std::pair<uint32_t, std::string>> shared_ids_;
};

}  // namespace replan

#endif  // REPLAN_CORE_MAP_GRAPH_BUILDER_H_
