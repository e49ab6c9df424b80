#ifndef REPLAN_CORE_FORMATS_OPENTCS_LAYOUT_H_
#define REPLAN_CORE_FORMATS_OPENTCS_LAYOUT_H_

#include <cstddef>
#include <pugixml.hpp>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/formats/file_limits.h"
#include "core/model/geometry.h"

namespace replan {

// The drawing data of an openTCS plant model, which is its only record of where
// a path bends. The XML document must outlive it.
class OpenTcsLayout {
 public:
  // Both in metres. Before schema 7.0.0 they may differ.
  struct Position {
    Point model;
    Point drawn;
  };

  explicit OpenTcsLayout(pugi::xml_node model);

  Position ReadPosition(pugi::xml_node point, Point model_position) const;

  // The path's drawn curve and then its chord, in model coordinates; no curve
  // if it is straight.
  absl::StatusOr<std::vector<std::vector<Point>>> ReadCurves(
      pugi::xml_node path, const Position& from, const Position& to);

 private:
  // A property of the modelLayoutElement that draws `element`, in schemas
  // before 0.0.4. Empty if there is none.
  std::string_view GetLayoutProperty(pugi::xml_node element,
                                     std::string_view key) const;
  // In metres, in the frame of Position::drawn.
  absl::StatusOr<std::vector<Point>> ReadControlPoints(
      pugi::xml_node path, pugi::xml_node path_layout) const;

  // Metres per layout unit.
  Point scale_;
  absl::flat_hash_map<std::string_view, pugi::xml_node> layout_elements_;
  size_t curve_points_left_ = limits::kCurvePoints;
};

}  // namespace replan

#endif  // REPLAN_CORE_FORMATS_OPENTCS_LAYOUT_H_
