#include "tests/server/history_layouts.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace replan::server_test::history {
namespace {

constexpr int kEditedLayoutCount = 3;
constexpr int kNodeColumns = 4;
constexpr int kNodeRows = 3;
// Metres.
constexpr double kNodeSpacing = 40;

char GenerateCell(v1::CellEncoding encoding, RandomSource& random) {
  const int roll = random.DrawInteger(0, 99);
  if (encoding == v1::CELL_ENCODING_COST) {
    if (roll < 5) return 0;
    return static_cast<char>(roll < 12 ? random.DrawInteger(2, 6) : 1);
  }
  if (roll < 6) return static_cast<char>(random.DrawInteger(253, 255));
  return static_cast<char>(roll < 30 ? random.DrawInteger(1, 252) : 0);
}

Layout GenerateGrid(RandomSource& random) {
  Layout layout;
  layout.set_moves(random.DrawValue({v1::MOVES_UNSPECIFIED, v1::MOVES_FOUR,
                                     v1::MOVES_EIGHT_CUTTING_CORNERS}));
  v1::Grid& grid = *layout.mutable_grid();
  // A side of over 16 cells spans two of the server's pages.
  int width = random.DrawInteger(10, 20);
  int height = random.DrawInteger(7, 9);
  if (random.DrawChance(50)) std::swap(width, height);
  grid.set_width(width);
  grid.set_height(height);
  grid.set_resolution(random.DrawValue({1.0, 0.5, 0.1}));
  grid.set_encoding(
      random.DrawValue({v1::CELL_ENCODING_COST, v1::CELL_ENCODING_COSTMAP}));
  for (int i = 0; i < width * height; ++i) {
    grid.mutable_cells()->push_back(GenerateCell(grid.encoding(), random));
  }
  return layout;
}

// Crops or extends each side by whole cells, and changes a few cells.
void EditGrid(v1::Grid& grid, RandomSource& random) {
  const v1::Grid old = grid;
  const int old_width = static_cast<int>(old.width());
  const int old_height = static_cast<int>(old.height());
  const bool shifts = random.DrawChance(50);
  const int left = shifts ? random.DrawInteger(-2, 2) : 0;
  const int bottom = shifts ? random.DrawInteger(-1, 1) : 0;
  const int right = old_width + random.DrawInteger(-2, 1);
  const int top = old_height + random.DrawInteger(-2, 1);
  grid.set_width(right - left);
  grid.set_height(top - bottom);
  SetPoint({left * old.resolution(), bottom * old.resolution()},
           *grid.mutable_origin());
  grid.clear_cells();
  for (int y = bottom; y < top; ++y) {
    for (int x = left; x < right; ++x) {
      const bool is_kept = x >= 0 && x < old_width && y >= 0 &&
                           y < old_height && random.DrawChance(90);
      grid.mutable_cells()->push_back(
          is_kept ? old.cells()[y * old_width + x]
                  : GenerateCell(grid.encoding(), random));
    }
  }
}

void GenerateEdgeAttributes(v1::Edge& edge, RandomSource& random) {
  if (random.DrawChance(70)) {
    edge.set_cost(random.DrawChance(5) ? 0 : random.DrawInteger(10, 90));
  }
  edge.set_locked(random.DrawChance(7));
  while (edge.rules_size() < 2 && random.DrawChance(15)) {
    v1::EdgeRule& rule = *edge.add_rules();
    if (random.DrawChance(60)) {
      rule.add_vehicle_types(random.DrawValue({"tug", "forklift"}));
    }
    rule.set_load(random.DrawValue(
        {v1::LOAD_UNSPECIFIED, v1::LOAD_LOADED, v1::LOAD_UNLOADED}));
  }
}

// Adds a one-way edge, two opposite edges, or a two-way lane.
void AddLane(v1::Graph& graph, int from_index, int to_index,
             const std::string& suffix, RandomSource& random) {
  if (random.DrawChance(50)) std::swap(from_index, to_index);
  const v1::Node& from = graph.nodes(from_index);
  const v1::Node& to = graph.nodes(to_index);
  v1::Edge edge;
  edge.set_id(absl::StrCat(from.id(), to.id(), suffix));
  edge.set_from(from.id());
  edge.set_to(to.id());
  if (random.DrawChance(15)) {
    const Vector2 a = ToVector(from.point());
    const Vector2 b = ToVector(to.point());
    const Vector2 base = InterpolatePoint(a, b, 0.375);
    const Vector2 apex = {base.x + (b.y - a.y) / 8, base.y - (b.x - a.x) / 8};
    v1::Curve& curve = *edge.add_curves();
    for (const Vector2 point : {a, apex, b})
      SetPoint(point, *curve.add_points());
  }
  GenerateEdgeAttributes(*graph.add_edges() = edge, random);
  if (random.DrawChance(20)) return;
  edge.set_id(random.DrawChance(60) ? edge.id() + ":reverse"
                                    : absl::StrCat(to.id(), from.id(), suffix));
  edge.set_from(to.id());
  edge.set_to(from.id());
  for (v1::Curve& curve : *edge.mutable_curves()) {
    std::reverse(curve.mutable_points()->begin(),
                 curve.mutable_points()->end());
  }
  GenerateEdgeAttributes(*graph.add_edges() = edge, random);
}

Layout GenerateGraph(RandomSource& random) {
  Layout layout;
  v1::Graph& graph = *layout.mutable_graph();
  constexpr int kNodeCount = kNodeColumns * kNodeRows;
  for (int i = 0; i < kNodeCount; ++i) {
    const int row = i / kNodeColumns;
    v1::Node& node = *graph.add_nodes();
    node.set_id(std::string(1, static_cast<char>('A' + i)));
    SetPoint({i % kNodeColumns * kNodeSpacing, row * kNodeSpacing},
             *node.mutable_point());
  }
  for (int from = 0; from < kNodeCount; ++from) {
    for (const int to : {from + 1, from + kNodeColumns}) {
      if (to >= kNodeCount || (to == from + 1 && to % kNodeColumns == 0)) {
        continue;
      }
      if (random.DrawChance(92)) AddLane(graph, from, to, "", random);
      if (random.DrawChance(12)) AddLane(graph, from, to, "2", random);
    }
  }
  for (int i = 0; i < 3; ++i) {
    v1::Station& station = *graph.add_stations();
    station.set_id(absl::StrCat("station", i));
    station.set_locked(random.DrawChance(25));
    const int first = random.DrawInteger(0, kNodeCount - 1);
    for (int j = 0; j <= i; ++j) {
      station.add_nodes(graph.nodes((first + 5 * j) % kNodeCount).id());
    }
  }
  return layout;
}

template <typename Items, typename Predicate>
void EraseItemsIf(Items& items, const Predicate& predicate) {
  items.erase(std::remove_if(items.begin(), items.end(), predicate),
              items.end());
}

void RemoveNode(v1::Graph& graph, const std::string& id) {
  EraseItemsIf(*graph.mutable_nodes(),
               [&](const v1::Node& node) { return node.id() == id; });
  EraseItemsIf(*graph.mutable_edges(), [&](const v1::Edge& edge) {
    return edge.from() == id || edge.to() == id;
  });
  EraseItemsIf(*graph.mutable_stations(), [&](const v1::Station& station) {
    return std::ranges::count(station.nodes(), id) > 0;
  });
}

void RenameNode(v1::Graph& graph, const std::string& id) {
  const auto rename_id = [&](std::string& reference) {
    if (reference == id) reference += "x";
  };
  for (v1::Node& node : *graph.mutable_nodes()) rename_id(*node.mutable_id());
  for (v1::Edge& edge : *graph.mutable_edges()) {
    rename_id(*edge.mutable_from());
    rename_id(*edge.mutable_to());
  }
  for (v1::Station& station : *graph.mutable_stations()) {
    std::ranges::for_each(*station.mutable_nodes(), rename_id);
  }
}

void EditGraph(v1::Graph& graph, RandomSource& random) {
  const auto draw_edge_index = [&] {
    return random.DrawInteger(0, graph.edges_size() - 1);
  };
  for (int i = 0; i < 6; ++i) {
    const int index = draw_edge_index();
    v1::Edge& edge = *graph.mutable_edges(index);
    const std::string node = random.DrawItem(graph.nodes()).id();
    const int roll = random.DrawInteger(0, 99);
    if (roll < 25) {
      edge.set_id(absl::StrCat("renamed", i));
    } else if (roll < 50) {
      graph.mutable_edges()->DeleteSubrange(index, 1);
    } else if (roll < 65) {
      (*graph.add_edges() = edge).set_id(absl::StrCat("added", i));
    } else if (roll < 82) {
      edge.clear_rules();
      GenerateEdgeAttributes(edge, random);
    } else if (roll < 88 && edge.curves().empty()) {
      edge.mutable_from()->swap(*edge.mutable_to());
    } else if (roll < 94) {
      RenameNode(graph, node);
    } else {
      RemoveNode(graph, node);
    }
  }
  // Ids, not indices, must identify edges and nodes across a replace.
  for (int i = 0; i < graph.edges_size(); ++i) {
    graph.mutable_edges()->SwapElements(i, draw_edge_index());
  }
  graph.mutable_nodes()->SwapElements(
      0, random.DrawInteger(0, graph.nodes_size() - 1));
}

}  // namespace

void SetPoint(Vector2 value, v1::Point& point) {
  point.set_x(value.x);
  point.set_y(value.y);
}

std::vector<Layout> GenerateLayouts(RandomSource& random) {
  Layout first =
      random.DrawChance(40) ? GenerateGrid(random) : GenerateGraph(random);
  first.set_name(kMapName);
  std::vector<Layout> layouts(1 + kEditedLayoutCount, first);
  for (size_t i = 1; i < layouts.size(); ++i) {
    if (first.has_grid()) {
      EditGrid(*layouts[i].mutable_grid(), random);
    } else {
      EditGraph(*layouts[i].mutable_graph(), random);
    }
  }
  return layouts;
}

std::string FormatLayout(const Layout& layout) {
  std::string text;
  if (layout.has_grid()) {
    Layout header = layout;
    header.mutable_grid()->clear_cells();
    text = header.ShortDebugString();
    const std::string& cells = layout.grid().cells();
    for (size_t i = 0; i < cells.size(); ++i) {
      absl::StrAppendFormat(&text, "%s%4d",
                            i % layout.grid().width() == 0 ? "\n" : "",
                            static_cast<uint8_t>(cells[i]));
    }
    return text;
  }
  for (const v1::Node& node : layout.graph().nodes()) {
    absl::StrAppend(&text, node.id(), "(", node.point().x(), ",",
                    node.point().y(), ") ");
  }
  for (const v1::Edge& edge : layout.graph().edges()) {
    absl::StrAppend(&text, "\n  ", edge.ShortDebugString());
  }
  for (const v1::Station& station : layout.graph().stations()) {
    absl::StrAppend(&text, "\n  ", station.ShortDebugString());
  }
  return text;
}

}  // namespace replan::server_test::history
