#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "core/formats/file_limits.h"
#include "core/formats/lines.h"
#include "core/formats/readers.h"
#include "core/map/graph_builder.h"
#include "core/model/limits.h"

namespace replan {
namespace {

// The USA road files give longitude and latitude in millionths of a degree. A
// latitude of ten degrees or more distinguishes them from UTM and from
// synthetic coordinates.
bool AreMicrodegrees(const std::vector<Point>& points) {
  return std::all_of(points.begin(), points.end(), [](Point p) {
    return std::abs(p.x) <= 180e6 && std::abs(p.y) >= 10e6 &&
           std::abs(p.y) <= 90e6;
  });
}

void ProjectToMetres(std::vector<Point>& points, Notes& notes) {
  constexpr double kRadiansPerUnit = std::numbers::pi / 180e6;
  constexpr double kMetresPerUnit = 6'371'008.8 * kRadiansPerUnit;
  const Point centre = points.front();
  const double east_scale =
      kMetresPerUnit * std::cos(centre.y * kRadiansPerUnit);
  for (Point& p : points) {
    p = {(p.x - centre.x) * east_scale, (p.y - centre.y) * kMetresPerUnit};
  }
  notes.Add(absl::StrFormat(
      "coordinates are read as millionths of a degree, and become metres east "
      "and north of the first node (longitude %.6f, latitude %.6f)",
      centre.x / 1e6, centre.y / 1e6));
}

// Lower case, or 0 if the line starts with a longer word.
char ReadDimacsLineKind(Lines& lines) {
  const std::string_view word = lines.ReadWord();
  const char kind = absl::ascii_tolower(word[0]);
  return word.size() == 1 || kind == 'c' ? kind : 0;
}

class DimacsReader {
 public:
  absl::Status ReadArcs(std::string_view text, Notes& notes) {
    std::optional<uint64_t> stated_arcs;
    for (Lines lines(text); lines.Next();) {
      const char kind = ReadDimacsLineKind(lines);
      if (kind == 'a') {
        REPLAN_RETURN_IF_ERROR(ReadArc(lines));
      } else if (kind == 'p' && !stated_arcs && arcs_.empty()) {
        REPLAN_RETURN_IF_ERROR(ReadProblem(lines, stated_arcs.emplace()));
        arcs_.reserve(std::min(*stated_arcs, text.size() / sizeof "a 1 1 1"));
      } else if (kind != 'c') {
        return lines.MakeFormatError(kArcForm);
      }
    }
    if (!stated_arcs) {
      notes.Add("there is no \"p sp\" line, so the arcs decide the node count");
    } else if (arcs_.size() < *stated_arcs) {
      return InvalidArgument("the file ends after ", arcs_.size(), " of the ",
                             *stated_arcs, " arcs that its \"p\" line states");
    } else if (arcs_.size() > *stated_arcs) {
      notes.Add(absl::StrCat("there are ", arcs_.size(),
                             " arcs, though the \"p\" line states ",
                             *stated_arcs));
    }
    return absl::OkStatus();
  }

  absl::Status ReadPoints(std::string_view text, Notes& notes) {
    constexpr char kForm[] = "v NODE X Y";
    points_.assign(first_node_ + GetNodeCount(), kNoCoordinates);
    for (Lines lines(text); lines.Next();) {
      const char kind = ReadDimacsLineKind(lines);
      if (kind == 'c' || kind == 'p') continue;
      if (kind != 'v') return lines.MakeFormatError(kForm);
      uint32_t node = 0;
      double x = 0;
      double y = 0;
      REPLAN_RETURN_IF_ERROR(lines.Read(kForm, node, x, y));
      if (!RegisterNode(node)) return MakeNodeRangeError(lines, node);
      if (node >= points_.size()) points_.resize(node + 1, kNoCoordinates);
      if (!std::isnan(points_[node].x)) {
        return lines.Error("node ", node, " has duplicate coordinates");
      }
      points_[node] = {x, y};
    }
    points_.resize(first_node_ + GetNodeCount(), kNoCoordinates);
    points_.erase(points_.begin(), points_.begin() + first_node_);
    for (size_t i = 0; i < points_.size(); ++i) {
      if (std::isnan(points_[i].x)) {
        return InvalidArgument("node ", first_node_ + i, " has no coordinates");
      }
    }
    if (!points_.empty() && AreMicrodegrees(points_)) {
      ProjectToMetres(points_, notes);
    } else {
      notes.Add("coordinates are taken as metres");
    }
    return absl::OkStatus();
  }

  MapOrError Build(Notes& notes) && {
    if (first_node_ == 0) {
      notes.Add("the nodes count from 0");
      for (GraphSpec::Edge& arc : arcs_) {
        ++arc.from;
        ++arc.to;
      }
    }
    return GraphBuilder::BuildNumbered(first_node_, GetNodeCount(),
                                       std::move(points_), std::move(arcs_));
  }

 private:
  static constexpr char kArcForm[] = "a FROM TO WEIGHT";
  static constexpr Point kNoCoordinates{NAN, NAN};

  absl::Status ReadProblem(Lines& lines, uint64_t& arcs) {
    constexpr char kForm[] = "p sp NODES ARCS";
    if (!EqualsIgnoringCase(lines.ReadWord(), "sp"))
      return lines.MakeFormatError(kForm);
    REPLAN_RETURN_IF_ERROR(lines.Read(kForm, stated_nodes_.emplace(), arcs));
    if (*stated_nodes_ > limits::kNodes || arcs > limits::kEdges) {
      return limits::MakeLimitError("the graph", limits::kNodes, " nodes or ",
                                    limits::kEdges, " edges");
    }
    return absl::OkStatus();
  }

  absl::Status ReadArc(Lines& lines) {
    if (arcs_.size() == limits::kEdges) {
      return limits::MakeLimitError("the graph", limits::kEdges, " edges");
    }
    GraphSpec::Edge& arc = arcs_.emplace_back();
    REPLAN_RETURN_IF_ERROR(lines.Read(kArcForm, arc.from, arc.to, arc.cost));
    if (!RegisterNode(arc.from)) return MakeNodeRangeError(lines, arc.from);
    if (!RegisterNode(arc.to)) return MakeNodeRangeError(lines, arc.to);
    if (arc.cost < 0) return lines.Error("the weight is negative");
    --arc.from;
    --arc.to;
    return absl::OkStatus();
  }

  bool RegisterNode(uint32_t node) {
    if (node == 0) first_node_ = 0;
    end_node_ = std::max(end_node_, node + 1);
    return node <= stated_nodes_.value_or(limits::kNodes);
  }

  absl::Status MakeNodeRangeError(const Lines& lines, uint32_t node) const {
    return lines.Error("node ", node, " is over the ",
                       stated_nodes_ ? "graph's stated count of " : "limit of ",
                       stated_nodes_.value_or(limits::kNodes), " nodes");
  }

  uint32_t GetNodeCount() const {
    return std::max<uint32_t>(stated_nodes_.value_or(0),
                              end_node_ - first_node_);
  }

  std::optional<uint64_t> stated_nodes_;
  // The ids seen so far lie in [first_node_, end_node_).
  uint32_t first_node_ = 1;
  uint32_t end_node_ = 1;
  // Until Build, each id is stored minus 1, which wraps around for node 0.
  std::vector<GraphSpec::Edge> arcs_;
  std::vector<Point> points_;
};

}  // namespace

MapOrError ReadDimacs(const Source& graph, const Source* coordinates,
                      Notes& notes) {
  DimacsReader reader;
  REPLAN_RETURN_IF_ERROR(
      graph.AnnotateError(reader.ReadArcs(graph.content, notes)));
  if (coordinates != nullptr) {
    REPLAN_RETURN_IF_ERROR(coordinates->AnnotateError(
        reader.ReadPoints(coordinates->content, notes)));
  }
  return graph.AnnotateError(std::move(reader).Build(notes));
}

}  // namespace replan
