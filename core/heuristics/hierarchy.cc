#include "core/heuristics/hierarchy.h"

#include <algorithm>
#include <utility>

#include "core/base/open_list.h"
#include "core/costs/graph_field.h"

namespace replan {
namespace {

// The remaining graph as nodes are contracted, least important first. A node
// keeps the arcs that it had when contracted, which all lead to later nodes.
class Contraction {
 public:
  struct Link {
    Cost cost;
    NodeId node;
    // How many edges it stands for.
    uint32_t hops;
  };
  struct Node {
    std::vector<Link> out;
    std::vector<Link> in;
    uint32_t level = 0;
    bool contracted = false;
  };

  // For a graph that has had this many links, shortcuts included.
  static size_t EstimatePeakBytes(size_t node_count, size_t link_count) {
    // Each vector has allocator overhead, and may be half empty. A link is in
    // two of them, and becomes one arc of the result.
    constexpr size_t kBytesPerNode = sizeof(Node) + 96;
    constexpr size_t kBytesPerLink = 4 * sizeof(Link);
    return node_count * kBytesPerNode + link_count * kBytesPerLink;
  }

  explicit Contraction(const GraphField& field)
      : nodes_(field.map().node_limit()),
        reached_(nodes_.size(), kInfinite),
        work_left_(kWorkPerEdge *
                   static_cast<int64_t>(field.map().spec().edges.size() +
                                        nodes_.size())) {
    for (NodeId from = 0; from < nodes_.size() && work_left_ > 0; ++from) {
      field.ForEachArc<Direction::kForward>(from, [&](NodeId to, Cost cost) {
        if (to != from && work_left_ > 0) AddLink(from, {cost, to, 1});
      });
    }
  }

  const std::vector<Node>& nodes() const { return nodes_; }

  // Returns false if `stop` returned true or `work_left_` ran out.
  bool Run(const std::function<bool(size_t)>& stop) {
    OpenList queue;
    for (NodeId node = 0; node < nodes_.size(); ++node) {
      // Queued keys are underestimates; each is recomputed when popped.
      queue.Push(Key(0, node * 0x9E3779B1U >> 28, node));
    }
    while (!queue.empty()) {
      if (work_left_ <= 0 ||
          stop(EstimatePeakBytes(nodes_.size(), link_end_count_ / 2))) {
        return false;
      }
      const Key top = queue.top();
      queue.Pop();
      const NodeId node = top.node();
      if (nodes_[node].level + 1 >= Hierarchy::kMaxLevels ||
          nodes_[node].in.size() * nodes_[node].out.size() > kMaxArcPairs) {
        continue;
      }
      FindShortcuts(node);
      const Key key(GetImportance(node), top.tie(), node);
      if (!queue.empty() && queue.top().f() + kScale / 2 < key.f()) {
        queue.Push(key);
      } else {
        ContractNode(node);
      }
    }
    return true;
  }

 private:
  // The importance of one level. A node is requeued only if its key exceeds the
  // next by over half of this.
  static constexpr Cost kScale = 16;
  static constexpr int64_t kWorkPerEdge = 2000;
  static constexpr size_t kMaxArcPairs = 2500;
  // A witness search that reaches this limit only adds a redundant shortcut.
  static constexpr int kMaxSettledNodes = 50;

  void AddLink(NodeId from, Link link) {
    const auto insert_link = [&](std::vector<Link>& links, const Link& added) {
      work_left_ -= std::ssize(links);
      const auto old = std::ranges::find(links, added.node, &Link::node);
      if (old == links.end()) {
        links.push_back(added);
        ++link_end_count_;
      } else if (added.cost < old->cost) {
        *old = added;
      }
    };
    insert_link(nodes_[from].out, link);
    insert_link(nodes_[link.node].in, {link.cost, from, link.hops});
  }

  // Sets `reached_` to the costs of paths from `in.node` that avoid `node`.
  void RunWitnessSearch(NodeId node, const Link& in) {
    for (const NodeId touched : touched_) reached_[touched] = kInfinite;
    touched_.assign(1, in.node);
    reached_[in.node] = 0;
    open_.assign(1, Key(0, 0, in.node));
    // The highest cost through `node` that has no witness path yet.
    const auto get_search_limit = [&] {
      Cost max_cost = 0;
      for (const Link& out : nodes_[node].out) {
        if (reached_[out.node] > in.cost + out.cost) {
          max_cost = std::max(max_cost, in.cost + out.cost);
        }
      }
      return max_cost;
    };
    for (int settled = 0; settled < kMaxSettledNodes && !open_.empty();) {
      std::ranges::pop_heap(open_, kGreaterKey);
      const Key top = open_.back();
      open_.pop_back();
      if (top.f() > reached_[top.node()]) continue;
      const Cost limit = get_search_limit();
      if (top.f() >= limit) break;
      ++settled;
      work_left_ -= std::ssize(nodes_[top.node()].out);
      for (const Link& link : nodes_[top.node()].out) {
        const Cost cost = top.f() + link.cost;
        if (link.node == node || cost > limit || cost >= reached_[link.node]) {
          continue;
        }
        reached_[link.node] = cost;
        touched_.push_back(link.node);
        open_.emplace_back(cost, 0, link.node);
        std::ranges::push_heap(open_, kGreaterKey);
      }
    }
  }

  void FindShortcuts(NodeId node) {
    shortcuts_.clear();
    for (const Link& in : nodes_[node].in) {
      RunWitnessSearch(node, in);
      for (const Link& out : nodes_[node].out) {
        const Cost cost = in.cost + out.cost;
        // A cheapest path costs no more than kMaxCost.
        if (reached_[out.node] > cost && cost <= kMaxCost) {
          shortcuts_.emplace_back(in.node,
                                  Link{cost, out.node, in.hops + out.hops});
        }
      }
    }
  }

  // Low for a node with a low level whose contraction adds few shortcuts.
  Cost GetImportance(NodeId node) const {
    const Node& at = nodes_[node];
    Cost hops_added = 0;
    Cost hops_removed = 1;
    for (const auto& [from, link] : shortcuts_) hops_added += link.hops;
    for (const Link& link : at.in) hops_removed += link.hops;
    for (const Link& link : at.out) hops_removed += link.hops;

    return kScale * at.level + kScale * hops_added / hops_removed +
           2 * kScale * std::ssize(shortcuts_) /
               (std::ssize(at.in) + std::ssize(at.out) + 1);
  }

  void ContractNode(NodeId node) {
    Node& at = nodes_[node];
    at.contracted = true;
    const auto detach_node = [&](Node& other, std::vector<Link>& links) {
      other.level = std::max(other.level, at.level + 1);
      work_left_ -= std::ssize(links);
      std::erase_if(links, [&](const Link& link) { return link.node == node; });
    };
    for (const Link& in : at.in)
      detach_node(nodes_[in.node], nodes_[in.node].out);
    for (const Link& out : at.out)
      detach_node(nodes_[out.node], nodes_[out.node].in);
    for (const auto& [from, link] : shortcuts_) AddLink(from, link);
  }

  std::vector<Node> nodes_;
  std::vector<Cost> reached_;
  int64_t work_left_;
  size_t link_end_count_ = 0;
  std::vector<NodeId> touched_;
  std::vector<Key> open_;
  std::vector<std::pair<NodeId, Link>> shortcuts_;
};

// Nodes and edges. More would keep other maps waiting for minutes.
constexpr size_t kMaxGraphSize = 4'000'000;
// Each new goal searches all core arcs, without yielding.
constexpr size_t kMaxCoreArcs = 100'000;

}  // namespace

std::unique_ptr<const Hierarchy> Hierarchy::Build(
    const GraphField& field, const std::function<bool(size_t)>& stop) {
  const size_t node_count = field.map().node_limit();
  const size_t edge_count = field.map().spec().edges.size();
  if (node_count + edge_count > kMaxGraphSize ||
      stop(Contraction::EstimatePeakBytes(node_count, edge_count))) {
    return nullptr;
  }
  Contraction contraction(field);
  if (!contraction.Run(stop)) return nullptr;
  auto hierarchy = std::make_unique<Hierarchy>();
  const auto add = [](Adjacency& side,
                      std::span<const Contraction::Link> links) {
    for (const auto& link : links) side.arcs.push_back({link.cost, link.node});
    side.first.push_back(side.arcs.size());
  };
  size_t core_arc_count = 0;
  for (const Contraction::Node& node : contraction.nodes()) {
    add(hierarchy->up_,
        std::span(node.out).first(node.contracted ? node.out.size() : 0));
    add(hierarchy->down_, node.in);
    if (!node.contracted) core_arc_count += node.in.size();
  }
  if (core_arc_count > kMaxCoreArcs) return nullptr;
  for (Adjacency* side : {&hierarchy->up_, &hierarchy->down_}) {
    side->first.shrink_to_fit();
    side->arcs.shrink_to_fit();
  }
  return hierarchy;
}

}  // namespace replan
