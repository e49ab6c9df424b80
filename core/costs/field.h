#ifndef REPLAN_CORE_COSTS_FIELD_H_
#define REPLAN_CORE_COSTS_FIELD_H_

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/base/cost.h"
#include "core/base/patch.h"
#include "core/costs/layers.h"
#include "core/map/map.h"
#include "core/map/path.h"

namespace replan {

// The cost of every move on a map, at one revision, for one vehicle kind. The
// base field is that of the default kind; the others are derived from it.
// Copies share memory, and are independent. A field passed to another's methods
// must be of the same map, which must outlive both.
//
// Searches do not use this interface: they are templates on GridField and
// GraphField, which add ForEachArc and similar methods.
class Field {
 public:
  virtual ~Field() = default;

  virtual std::unique_ptr<Field> Clone() const = 0;

  // Base fields only. Recomputes the `dirty` elements from `layers` and, for a
  // session's base field, from the shared base field `underlying`. Appends the
  // differences to `delta`, as do the other methods that take one.
  virtual void Compose(const LayerView& layers, std::span<const Patch> dirty,
                       const Field* underlying, Delta& delta) = 0;
  // Shared base fields only. Appends the pages that a field composed over
  // `older` must recompose when this field replaces `older`.
  virtual void AppendChangedPages(const Field& older,
                                  std::vector<Patch>& dirty) const = 0;

  // Base fields only. Takes time linear in the map size.
  virtual std::unique_ptr<Field> BuildForVehicleKind(
      const VehicleKind& kind) const = 0;
  // Updates this field after `base_field` has changed by `base_delta`.
  virtual void ApplyBaseDelta(const Field& base_field, const Delta& base_delta,
                              Delta& delta) = 0;

  virtual void Diff(const Field& older, Delta& delta) const = 0;
  // Frees the pages in `touched` that have equal costs in `other`. If further
  // changes are `expected` nearby, keeps data that is small but slow to copy.
  virtual void ShareEqualPages(const Field& other, const Delta& touched,
                               bool expected) = 0;
  // An upper bound on the memory that is not shared with `other`. Takes time
  // linear in the number of differing pages.
  virtual size_t CountBytesNotSharedWith(const Field& other) const = 0;

  // The minimum ratio of a cost on `page` to its cost in `floor`, at most 1. It
  // is 0 if this field has a move that `floor` does not.
  virtual double GetDiscount(const Field& floor, uint32_t page) const = 0;
  // Sets each cell's or edge's cost to the minimum of this field and `other`.
  virtual void LowerTo(const Field& other) = 0;

  // Whether a vehicle may occupy `node`.
  virtual bool IsNodeOpen(NodeId node) const = 0;
  // Recomputes the costs of the runs that `delta` may have changed, or of all
  // runs if it is null. A closed run costs kInfinite. Returns the number of
  // runs up to and including the last whose cost changed.
  virtual size_t UpdatePathCosts(Path& path, const Delta* delta) const = 0;
  // Removes the prefix of `path` before `node` and returns its cost; nullopt if
  // `node` is not on the path.
  virtual std::optional<Cost> Advance(Path& path, NodeId node) const = 0;
  // Post-processes a search's path for UpdatePathCosts and for driving.
  virtual void Finish(Path& path) const = 0;
  // In user units, before division by the vehicle's speed, if it has one.
  virtual double GetCost(std::span<const Run> runs) const = 0;

 protected:
  Field() = default;
  Field(const Field&) = default;
};

// The base field of a map with no changes.
std::unique_ptr<Field> MakeUnchangedField(const Map& map);

}  // namespace replan

#endif  // REPLAN_CORE_COSTS_FIELD_H_
