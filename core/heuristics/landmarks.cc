#include "core/heuristics/landmarks.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "core/heuristics/distance_table.h"

namespace replan {
namespace {

// The distances from some node of the largest component found in up to 16
// attempts.
template <typename F>
std::vector<int32_t> ComputeLargestComponentDistances(
    const F& field, const std::atomic<bool>* cancel) {
  std::vector<NodeId> unvisited;
  unvisited.reserve(field.map().node_limit());
  for (NodeId node = 0; node < field.map().node_limit(); ++node) {
    if (field.IsNodeOpen(node)) unvisited.push_back(node);
  }
  std::vector<int32_t> best(field.map().node_limit(), Landmarks::kUnreachable);
  std::vector<int32_t> distances;
  size_t max_reached = 0;
  for (int tries = 0; tries < 16 && max_reached < unvisited.size(); ++tries) {
    ComputeDistanceTable(field, unvisited[unvisited.size() / 2], distances,
                         cancel);
    const size_t reached =
        distances.size() -
        std::ranges::count(distances, Landmarks::kUnreachable);
    std::erase_if(unvisited, [&](NodeId node) {
      return distances[node] != Landmarks::kUnreachable;
    });
    if (reached > max_reached) {
      max_reached = reached;
      best.swap(distances);
    }
  }
  return best;
}

NodeId FindFarthestNode(const std::vector<int32_t>& distances) {
  const auto found = std::ranges::max_element(distances, {}, [](int32_t value) {
    return value == Landmarks::kUnreachable ? -1 : value;
  });
  return static_cast<NodeId>(found - distances.begin());
}

}  // namespace

size_t Landmarks::CountBytes(const Map& map) {
  return size_t{map.node_limit()} * sizeof(int32_t) *
         (map.grid_spec() != nullptr ? kWidth<GridField> : kWidth<GraphField>);
}

// The three arrays of ComputeLargestComponentDistances, and on a graph a queue
// of nodes.
size_t Landmarks::CountWorkspaceBytes(const Map& map) {
  return size_t{map.node_limit()} * sizeof(int32_t) *
         (map.grid_spec() != nullptr ? 3 : 7);
}

void Landmarks::Free::operator()(int32_t* values) const { std::free(values); }

template <typename F>
bool Landmarks::Fill(const F& field, const std::atomic<bool>* cancel) {
  const size_t nodes = field.map().node_limit();
  unit_ = GetDistanceUnit(field);
  // Searches read rows far apart, so large pages avoid many TLB misses.
  const size_t bytes = CountBytes(field.map());
  constexpr size_t kLargePage = size_t{2} << 20;
  const size_t alignment = bytes >= kLargePage ? kLargePage : 64;
  const size_t size = (bytes / alignment + 1) * alignment;
  values_.reset(static_cast<int32_t*>(std::aligned_alloc(alignment, size)));
  if (values_ == nullptr) return false;
  if (alignment == kLargePage) madvise(values_.get(), size, MADV_HUGEPAGE);

  std::vector<int32_t> distances;
  const auto store = [&](int column, int32_t sign) {
    for (size_t node = 0; node < nodes; ++node) {
      values_.get()[node * kWidth<F> + column] = sign * distances[node];
    }
  };
  // Each landmark is the node farthest from those before it.
  std::vector<int32_t> nearest =
      ComputeLargestComponentDistances(field, cancel);
  for (int i = 0; i < kCount; ++i) {
    const NodeId landmark = FindFarthestNode(nearest);
    ComputeDistanceTable(field, landmark, distances, cancel);
    store(i, 1);
    for (size_t node = 0; node < nodes; ++node) {
      if (distances[node] == kUnreachable) continue;
      nearest[node] =
          i == 0 ? distances[node] : std::min(nearest[node], distances[node]);
    }
    if constexpr (!F::kSymmetric) {
      ComputeBackwardDistanceTable(field, landmark, distances, cancel);
      store(kCount + i, -1);
    }
    if (cancel != nullptr && *cancel) return false;
  }
  return true;
}

std::shared_ptr<Landmarks> Landmarks::Build(const Map& map,
                                            std::shared_ptr<const Field> floor,
                                            const std::atomic<bool>* cancel) {
  static std::atomic<uint64_t> last_id = 0;
  auto landmarks = std::make_shared<Landmarks>();
  landmarks->id_ = ++last_id;
  const bool done =
      map.grid_spec() != nullptr
          ? landmarks->Fill(static_cast<const GridField&>(*floor), cancel)
          : landmarks->Fill(static_cast<const GraphField&>(*floor), cancel);
  landmarks->floor_ = std::move(floor);
  return done ? landmarks : nullptr;
}

}  // namespace replan
