#ifndef REPLAN_CORE_MODEL_LIMITS_H_
#define REPLAN_CORE_MODEL_LIMITS_H_

#include <cstddef>
#include <cstdint>

// Input over one of these is rejected with a status that names the limit.
namespace replan::limits {

inline constexpr uint32_t kGridSide = 32'000;
inline constexpr uint64_t kGridCells = 64'000'000;
inline constexpr size_t kNodes = 5'000'000;
inline constexpr size_t kEdges = 20'000'000;
// Bytes in an id or in the name of a layer, level or vehicle type.
inline constexpr size_t kIdBytes = 256;
// Metres from the origin.
inline constexpr double kCoordinate = 1e9;

inline constexpr size_t kChangesPerUpdate = 100'000;
// Active changes on one map, or in one session.
inline constexpr size_t kActiveChanges = 1'000'000;
inline constexpr size_t kLayers = 10'000;
// Pages (16 x 16 cells, or 256 edges) that the layers of one map or session
// cover in total. Each takes 1 KiB.
inline constexpr size_t kLayerPages = 1'000'000;
inline constexpr size_t kAreaCorners = 1'000;
// Lower on grids of a million cells, so that no route's sum can overflow.
inline constexpr double kCellCost = 100'000;

inline constexpr size_t kGoals = 10'000;
inline constexpr size_t kViaPoints = 100;
// Searches that one trip may need, with each node of a station and each goal on
// an edge counted separately.
inline constexpr size_t kLegs = 50'000;
// A location's tolerance on a grid, and the cells or nodes that the tolerances
// of all goals, or of all via points, cover.
inline constexpr int kToleranceCells = 250;
inline constexpr size_t kToleranceNodes = 1'000'000;
inline constexpr size_t kCommittedEdges = 10'000;
inline constexpr size_t kMatrixEntries = 500'000;
inline constexpr double kEpsilon = 1'000;

// Kinds of vehicle in use on one map at one time.
inline constexpr size_t kVehicleKinds = 16;
// A vehicle's radius or inflation radius, in cells.
inline constexpr int kInflationCells = 250;

}  // namespace replan::limits

#endif  // REPLAN_CORE_MODEL_LIMITS_H_
