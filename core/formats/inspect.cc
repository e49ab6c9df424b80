#include "core/formats/inspect.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>
#include <span>
#include <utility>

#include "core/map/cell_encoding.h"

namespace replan {
namespace {

using Part = MapReport::Part;

class DisjointSets {
 public:
  explicit DisjointSets(size_t size) : parent_(size) {
    std::iota(parent_.begin(), parent_.end(), 0);
  }

  // The set's lowest member.
  uint32_t Find(uint32_t member) {
    while (parent_[member] != member) {
      member = parent_[member] = parent_[parent_[member]];
    }
    return member;
  }

  void Join(uint32_t a, uint32_t b) {
    a = Find(a);
    b = Find(b);
    parent_[std::max(a, b)] = std::min(a, b);
  }

 private:
  std::vector<uint32_t> parent_;
};

void ExtendExtent(Point point, std::optional<MapReport::Extent>& extent) {
  if (!extent) extent = {point, point};
  auto& [min, max] = *extent;
  min = {std::min(min.x, point.x), std::min(min.y, point.y)};
  max = {std::max(max.x, point.x), std::max(max.y, point.y)};
}

void InspectGrid(const GridSpec& spec, MapReport& report) {
  const double cos = std::cos(spec.yaw) * spec.resolution;
  const double sin = std::sin(spec.yaw) * spec.resolution;
  for (const double x : {0U, spec.width}) {
    for (const double y : {0U, spec.height}) {
      ExtendExtent({spec.origin.x + x * cos - y * sin,
                    spec.origin.y + x * sin + y * cos},
                   report.extent);
    }
  }
  const auto weights = MakeCellWeightTable(spec.encoding);
  const int width = spec.width;
  const int height = spec.height;
  std::vector<bool> seen(spec.cells.size());
  std::deque<Cell> frontier;
  const auto visit = [&](int x, int y) {
    if (x < 0 || y < 0 || x >= width || y >= height) return;
    const size_t index = y * width + x;
    const auto cell = static_cast<uint8_t>(spec.cells[index]);
    if (seen[index] || !IsOpen(weights[cell])) return;
    seen[index] = true;
    frontier.push_back({x, y});
  };
  // Only corner-cutting diagonals connect cells that straight moves do not.
  const size_t headings = spec.moves == Moves::kEightCuttingCorners ? 8 : 4;
  constexpr Cell kSteps[] = {{1, 0}, {0, 1},  {-1, 0}, {0, -1},
                             {1, 1}, {-1, 1}, {1, -1}, {-1, -1}};
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      visit(x, y);
      if (frontier.empty()) continue;
      Part& part = report.parts.emplace_back(Part{.example = {Cell{x, y}}});
      for (; !frontier.empty(); frontier.pop_front(), ++part.size) {
        const Cell at = frontier.front();
        for (const Cell step : std::span(kSteps).first(headings)) {
          visit(at.x + step.x, at.y + step.y);
        }
      }
    }
  }
}

using Link = std::pair<uint32_t, uint32_t>;

// Gabow's path-based search, without recursion. The links must be sorted.
DisjointSets FindStronglyConnectedSets(uint32_t node_count,
                                       const std::vector<Link>& links) {
  constexpr uint32_t kUnvisited = 0;
  constexpr uint32_t kDone = UINT32_MAX;
  // The next link to follow from each node.
  std::vector<uint32_t> next(node_count, links.size());
  for (size_t i = links.size(); i-- > 0;) next[links[i].first] = i;
  DisjointSets sets(node_count);
  // For a node in `open`, one more than its position there.
  std::vector<uint32_t> rank(node_count, kUnvisited);
  std::vector<uint32_t> open;
  std::vector<uint32_t> set_starts;
  std::vector<uint32_t> path;
  const auto enter = [&](uint32_t node) {
    path.push_back(node);
    open.push_back(node);
    set_starts.push_back(rank[node] = open.size());
  };
  for (uint32_t root = 0; root < node_count; ++root) {
    if (rank[root] == kUnvisited) enter(root);
    while (!path.empty()) {
      const uint32_t node = path.back();
      if (next[node] < links.size() && links[next[node]].first == node) {
        const uint32_t to = links[next[node]++].second;
        if (rank[to] == kUnvisited) enter(to);
        while (rank[to] < set_starts.back()) set_starts.pop_back();
        continue;
      }
      path.pop_back();
      if (set_starts.back() != rank[node]) continue;
      for (; open.size() >= set_starts.back(); open.pop_back()) {
        sets.Join(node, open.back());
        rank[open.back()] = kDone;
      }
      set_starts.pop_back();
    }
  }
  return sets;
}

void FindGraphParts(const GraphSpec& spec, std::vector<Link> links,
                    MapReport& report) {
  const uint32_t count = spec.node_ids.size();
  std::sort(links.begin(), links.end());
  DisjointSets groups = FindStronglyConnectedSets(count, links);
  DisjointSets parts(count);
  // All of these are indexed by a set's lowest node.
  std::vector<bool> entered(count);
  std::vector<bool> left(count);
  std::vector<uint32_t> group_sizes(count);
  std::vector<uint32_t> part_sizes(count);
  std::vector<std::optional<uint32_t>> main_groups(count);
  for (const auto& [from, to] : links) {
    parts.Join(from, to);
    if (groups.Find(from) == groups.Find(to)) continue;
    left[groups.Find(from)] = true;
    entered[groups.Find(to)] = true;
  }
  for (uint32_t node = 0; node < count; ++node) {
    ++group_sizes[groups.Find(node)];
    ++part_sizes[parts.Find(node)];
  }
  for (uint32_t node = 0; node < count; ++node) {
    std::optional<uint32_t>& main = main_groups[parts.Find(node)];
    if (group_sizes[node] > (main ? group_sizes[*main] : 1)) main = node;
  }
  for (uint32_t node = 0; node < count; ++node) {
    const auto part = [&](uint32_t size) {
      return Part{size, {NodeRef{spec.node_ids.GetName(node)}}};
    };
    if (part_sizes[node] > 0) report.parts.push_back(part(part_sizes[node]));
    if (entered[node] != left[node] && main_groups[parts.Find(node)] != node) {
      (entered[node] ? report.dead_ends : report.unreachable)
          .push_back(part(group_sizes[node]));
    }
  }
}

std::vector<std::string> ListNames(const IdTable& table) {
  std::vector<std::string> names;
  names.reserve(table.size());
  for (uint32_t i = 0; i < table.size(); ++i) names.push_back(table.GetName(i));
  return names;
}

void InspectGraph(const GraphSpec& spec, MapReport& report) {
  for (const Point point : spec.points) ExtendExtent(point, report.extent);
  report.levels = ListNames(spec.levels);
  report.vehicle_types = ListNames(spec.vehicle_types);
  report.station_count = spec.station_ids.size();
  std::vector<Link> links;
  for (uint32_t i = 0; i < spec.edges.size(); ++i) {
    const auto details = spec.edge_details.find(i);
    if (details != spec.edge_details.end() && details->second.locked) {
      ++report.locked_edge_count;
    } else {
      links.emplace_back(spec.edges[i].from, spec.edges[i].to);
    }
  }
  FindGraphParts(spec, std::move(links), report);
}

}  // namespace

MapReport InspectMap(const Map& map) {
  MapReport report{.counts = map.counts()};
  if (const GridSpec* const grid = map.grid_spec()) {
    InspectGrid(*grid, report);
  } else {
    InspectGraph(*map.graph_spec(), report);
  }
  for (auto* parts : {&report.parts, &report.dead_ends, &report.unreachable}) {
    std::stable_sort(
        parts->begin(), parts->end(),
        [](const Part& a, const Part& b) { return a.size > b.size; });
  }
  return report;
}

}  // namespace replan
