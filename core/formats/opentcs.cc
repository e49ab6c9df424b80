#include <algorithm>
#include <optional>
#include <pugixml.hpp>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "core/formats/file_limits.h"
#include "core/formats/lines.h"
#include "core/formats/opentcs_layout.h"
#include "core/formats/opentcs_xml.h"
#include "core/formats/readers.h"
#include "core/map/graph_builder.h"

namespace replan {
namespace {

// Converts millimetres, or millimetres per second.
absl::StatusOr<double> ReadXmlMetres(pugi::xml_node element, const char* name) {
  const std::string_view text = Trim(GetXmlAttribute(element, name));
  if (text.empty()) return InvalidArgument(name, " is missing");
  if (const auto number = ParseNumber<double>(text)) {
    return *number / kMillimetresPerMetre;
  }
  return InvalidArgument(name, " must be a number, but is ", QuoteText(text));
}

absl::StatusOr<bool> ReadXmlLocked(pugi::xml_node element) {
  const std::string_view text = Trim(GetXmlAttribute(element, "locked"));
  if (text.empty()) return false;
  if (const std::optional<bool> locked = ParseFlag(text)) return *locked;
  return InvalidArgument("locked must be true or false, but is ",
                         QuoteText(text));
}

struct XmlNestingCheck : pugi::xml_tree_walker {
  bool for_each(pugi::xml_node& /*node*/) override {
    return static_cast<size_t>(depth()) < limits::kNesting;
  }
};

// One direction of a path, as its attributes and children define it.
struct PathDirection {
  // Sets the edge's rule, and locks it if some vehicles may not drive it.
  void Restrict(GraphBuilder::Edge& edge) const {
    const bool forbidden = forbidden_by_default && !allowed_for_some_group;
    edge.rules = {{.loaded = !forbidden,
                   .unloaded = !forbidden,
                   .speed_limit = velocity}};
    edge.locked |= !forbidden && (forbidden_by_default || forbidden_for_some);
  }

  // Metres per second; 0 if the direction does not exist.
  double velocity = 0;
  // For vehicles without a routing group.
  bool forbidden_by_default = false;
  bool allowed_for_some_group = false;
  // For a routing group or, in schema 0.0.2, a vehicle type.
  bool forbidden_for_some = false;
};

class OpenTcsReader {
 public:
  OpenTcsReader(std::string_view text, ImportRules rules, Notes& notes)
      : text_(text),
        rules_(rules),
        notes_(notes),
        builder_(GetIdEquality(rules)) {}

  MapOrError Read() && {
    REPLAN_RETURN_IF_ERROR(Parse());
    const pugi::xml_node model = document_.document_element();
    if (!EqualsIgnoringCase(model.name(), "model")) {
      return InvalidArgument(
          "the root element is ", QuoteText(model.name()),
          ", but that of an openTCS plant model is \"model\"");
    }
    layout_.emplace(model);
    REPLAN_RETURN_IF_ERROR(ReadAll("point", &OpenTcsReader::ReadPoint));
    REPLAN_RETURN_IF_ERROR(ReadAll("path", &OpenTcsReader::ReadPath));
    REPLAN_RETURN_IF_ERROR(ReadAll("location", &OpenTcsReader::ReadLocation));
    for (const pugi::xml_node block : GetXmlChildren(model, "block")) {
      notes_.Count("blocks are left to traffic control",
                   GetXmlAttribute(block, "name"));
    }
    return std::move(builder_).Build();
  }

 private:
  using ElementReader = absl::Status (OpenTcsReader::*)(pugi::xml_node,
                                                        std::string_view);

  absl::Status Parse() {
    const size_t values = std::count_if(text_.begin(), text_.end(), [](char c) {
      return c == '<' || c == '=';
    });
    if (values > limits::kDocumentValues) {
      return limits::MakeLimitError("the file", limits::kDocumentValues,
                                    " tags and attributes");
    }
    const pugi::xml_parse_result parsed =
        document_.load_buffer(text_.data(), text_.size());
    if (!parsed) {
      return AddLineContext(InvalidArgument("bad XML: ", parsed.description()),
                            parsed.offset);
    }
    if (XmlNestingCheck check; !document_.traverse(check)) {
      return limits::MakeLimitError("the nesting", limits::kNesting, " levels");
    }
    return absl::OkStatus();
  }

  absl::Status AddLineContext(const absl::Status& status, size_t offset) const {
    const std::string_view before = text_.substr(0, offset);
    return AddErrorContext(status, "line ",
                           1 + std::count(before.begin(), before.end(), '\n'));
  }

  absl::Status ReadAll(const char* kind, ElementReader read) {
    for (const auto element :
         GetXmlChildren(document_.document_element(), kind)) {
      const std::string_view name = GetXmlAttribute(element, "name");
      const absl::Status status =
          name.empty() ? InvalidArgument("the ", kind, " has no name")
                       : (this->*read)(element, name);
      if (!status.ok()) return AddLineContext(status, element.offset_debug());
    }
    return absl::OkStatus();
  }

  absl::Status ReadPoint(pugi::xml_node element, std::string_view name) {
    const bool old = !GetXmlAttribute(element, "xPosition").empty();
    Point point;
    REPLAN_ASSIGN_OR_RETURN(
        point.x, ReadXmlMetres(element, old ? "xPosition" : "positionX"));
    REPLAN_ASSIGN_OR_RETURN(
        point.y, ReadXmlMetres(element, old ? "yPosition" : "positionY"));
    positions_.push_back(layout_->ReadPosition(element, point));
    is_report_point_.push_back(EqualsIgnoringCase(
        GetXmlAttribute(element, "type"), "REPORT_POSITION"));
    if (is_report_point_.back()) {
      notes_.Count(
          "vehicles cannot stop at report points, so no station ends a route "
          "there; do not give them as goals",
          name);
    }
    if (ParseXmlNumber(element, "vehicleOrientationAngle")) {
      notes_.Count("orientations are not honoured at points", name);
    }
    if (!FindXmlChild(element, "maxVehicleBoundingBox").empty()) {
      notes_.Count("maxVehicleBoundingBox is not honoured at points", name);
    }
    return builder_.AddNode({name, point});
  }

  absl::Status ReadPath(pugi::xml_node element, std::string_view name) {
    GraphBuilder::Edge edge{.id = name,
                            .from = GetXmlAttribute(element, "sourcePoint"),
                            .to = GetXmlAttribute(element, "destinationPoint")};
    REPLAN_ASSIGN_OR_RETURN(edge.locked, ReadXmlLocked(element));
    PathDirection forward;
    PathDirection reverse;
    REPLAN_ASSIGN_OR_RETURN(forward.velocity,
                            ReadXmlMetres(element, "maxVelocity"));
    REPLAN_ASSIGN_OR_RETURN(reverse.velocity,
                            ReadXmlMetres(element, "maxReverseVelocity"));
    if (!GetXmlAttribute(element, "length").empty()) {
      REPLAN_ASSIGN_OR_RETURN(edge.length, ReadXmlMetres(element, "length"));
    }
    if (edge.length.value_or(0) == 0) {
      edge.length.reset();
      notes_.Count("paths without a length count as straight lines", name);
    }
    if (edge.locked) {
      notes_.Count("locked paths stay closed until a change opens them", name);
    }
    if (forward.velocity == 0 && reverse.velocity == 0) {
      notes_.Count("paths with no velocity either way are left out", name);
      return absl::OkStatus();
    }
    ReadPathRules(element, name, forward, reverse);
    REPLAN_RETURN_IF_ERROR(ReadCurves(element, edge));
    if (reverse.velocity == 0) return AddDirection(std::move(edge), forward);
    std::string id(name);
    if (forward.velocity != 0) {
      REPLAN_RETURN_IF_ERROR(AddDirection(edge, forward));
      id += kReverseSuffix;
      notes_.Count("routes name the reverse edge of a two-way path as", id);
    }
    edge.id = id;
    std::swap(edge.from, edge.to);
    for (std::vector<Point>& curve : edge.curves) std::ranges::reverse(curve);
    return AddDirection(std::move(edge), reverse);
  }

  absl::Status AddDirection(GraphBuilder::Edge edge,
                            const PathDirection& direction) {
    const bool was_locked = edge.locked;
    direction.Restrict(edge);
    if (!edge.rules[0].unloaded) {
      notes_.Count("an infinite routing cost forbids edges to every vehicle",
                   edge.id);
    } else if (edge.locked != was_locked) {
      notes_.Count(
          "edges that a routing group or vehicle type may not use are locked "
          "for every vehicle; open them in the sessions of the others",
          edge.id);
    }
    return builder_.AddEdge(std::move(edge));
  }

  absl::Status ReadCurves(pugi::xml_node element, GraphBuilder::Edge& edge) {
    const std::optional<uint32_t> from = builder_.FindNode(edge.from);
    const std::optional<uint32_t> to = builder_.FindNode(edge.to);
    // AddEdge reports the missing node.
    if (!from || !to) return absl::OkStatus();
    auto curves =
        layout_->ReadCurves(element, positions_[*from], positions_[*to]);
    if (!curves.ok()) return EnforceCheck(curves.status(), rules_, notes_);
    edge.curves = *std::move(curves);
    return absl::OkStatus();
  }

  void ReadPathRules(pugi::xml_node element, std::string_view name,
                     PathDirection& forward, PathDirection& reverse) {
    if (ParseXmlNumber(element, "routingCost") > 1) {
      notes_.Count(kFiniteCostRemark, name);
    }
    for (const pugi::xml_node child : element.children()) {
      const std::string_view tag = child.name();
      if (EqualsIgnoringCase(tag, "property")) {
        ReadRoutingCost(child, "tcs:routingCostForward", name, forward);
        ReadRoutingCost(child, "tcs:routingCostReverse", name, reverse);
      } else if (EqualsIgnoringCase(tag, "typeLock")) {
        if (ReadXmlLocked(child).value_or(true)) {
          forward.forbidden_for_some = reverse.forbidden_for_some = true;
        }
      } else if (EqualsIgnoringCase(tag, "typeMaxVelocity")) {
        ReadTypeVelocity(child, name, forward);
      } else if (EqualsIgnoringCase(tag, "typeMaxReverseVelocity")) {
        ReadTypeVelocity(child, name, reverse);
      } else if (EqualsIgnoringCase(tag, "peripheralOperation")) {
        notes_.Count(
            "peripheral operations take no time and are left to the fleet on "
            "paths",
            name);
      } else if (EqualsIgnoringCase(tag, "vehicleEnvelope")) {
        notes_.Count("envelopes are left to traffic control on paths", name);
      }
    }
  }

  // The property's name is `key` followed by the routing group, if any.
  void ReadRoutingCost(pugi::xml_node property, std::string_view key,
                       std::string_view path, PathDirection& direction) {
    const std::string_view name = GetXmlAttribute(property, "name");
    if (!absl::StartsWithIgnoreCase(ToAbsl(name), ToAbsl(key))) return;
    const bool has_group = name.size() > key.size();
    // openTCS leaves an edge out of its graph if the cost is infinite, negative
    // or not a number.
    if (ParseXmlNumber(property, "value") >= 0) {
      direction.allowed_for_some_group |= has_group;
      notes_.Count(kFiniteCostRemark, path);
    } else if (has_group) {
      direction.forbidden_for_some = true;
    } else {
      direction.forbidden_by_default = true;
    }
  }

  void ReadTypeVelocity(pugi::xml_node element, std::string_view path,
                        PathDirection& direction) {
    const double velocity = ReadXmlMetres(element, "velocity").value_or(0);
    if (velocity <= 0) {
      direction.forbidden_for_some = true;
      return;
    }
    direction.velocity = std::min(direction.velocity, velocity);
    notes_.Count(
        "the lowest velocity of any vehicle type limits every vehicle on paths",
        path);
  }

  absl::Status ReadLocation(pugi::xml_node element, std::string_view name) {
    std::vector<std::string> points;
    std::vector<std::string> report_points;
    std::set<std::set<std::string_view>> operation_sets;
    for (const pugi::xml_node link : GetXmlChildren(element, "link")) {
      const std::string_view point = GetXmlAttribute(link, "point");
      const std::optional<uint32_t> node = builder_.FindNode(point);
      (node && is_report_point_[*node] ? report_points : points)
          .emplace_back(point);
      std::set<std::string_view> operations;
      for (const auto operation : GetXmlChildren(link, "allowedOperation")) {
        operations.insert(GetXmlAttribute(operation, "name"));
      }
      operation_sets.insert(std::move(operations));
    }
    if (operation_sets.empty()) {
      notes_.Count("locations without a link are left out", name);
      return absl::OkStatus();
    }
    if (operation_sets.size() > 1) {
      notes_.Count(
          "links allow different operations, so give the link's point as the "
          "goal in place of the locations",
          name);
    }
    REPLAN_ASSIGN_OR_RETURN(const bool locked, ReadXmlLocked(element));
    if (points.empty()) {
      notes_.Count("locations that link only to report points are locked",
                   name);
      return builder_.AddStation(name, report_points, /*locked=*/true);
    }
    if (locked) {
      notes_.Count("locked locations are no goals until a change opens them",
                   name);
    }
    return builder_.AddStation(name, points, locked);
  }

  static constexpr char kFiniteCostRemark[] =
      "finite explicit routing costs are replaced by lengths on paths";

  const std::string_view text_;
  const ImportRules rules_;
  Notes& notes_;
  pugi::xml_document document_;
  GraphBuilder builder_;
  std::optional<OpenTcsLayout> layout_;
  // By node index.
  std::vector<OpenTcsLayout::Position> positions_;
  std::vector<bool> is_report_point_;
};

}  // namespace

MapOrError ReadOpenTcs(std::string_view text, ImportRules rules, Notes& notes) {
  return OpenTcsReader(text, rules, notes).Read();
}

}  // namespace replan
