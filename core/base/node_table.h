#ifndef REPLAN_CORE_BASE_NODE_TABLE_H_
#define REPLAN_CORE_BASE_NODE_TABLE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/base/cost.h"
#include "core/base/patch.h"

namespace replan {

// A search's record for each node, T{} until written. Takes memory and time
// only for the pages that are written. References stay valid until Reset.
template <typename T>
class NodeTable {
 public:
  void Reset(size_t node_limit) {
    root_.assign((node_limit >> (kPageBits + kChunkBits)) + 1,
                 &GetBlankChunk());
    chunks_.used = 0;
    pages_.used = 0;
  }

  const T& Get(NodeId node) const {
    return (*GetPage(node))[GetSlotIndex(node)];
  }
  T& At(NodeId node) {
    Page* page = GetPage(node);
    if (page == &blank_page) [[unlikely]]
      page = AddPage(node);
    return (*page)[GetSlotIndex(node)];
  }
  // Whether any node on the page of `node` was written.
  bool IsPageAllocated(NodeId node) const {
    return GetPage(node) != &blank_page;
  }

  size_t bytes() const {
    return pages_.all.size() * sizeof(Page) +
           chunks_.all.size() * sizeof(Chunk);
  }

 private:
  static constexpr uint32_t kChunkBits = 7;
  static constexpr uint32_t kChunkSize = 1 << kChunkBits;
  using Page = std::array<T, kPageSize>;
  using Chunk = std::array<Page*, kChunkSize>;

  // Blocks that outlive Reset.
  template <typename Block>
  struct BlockPool {
    Block* Allocate(const Block& blank) {
      if (used == all.size()) {
        all.push_back(std::make_unique<Block>(blank));
      } else {
        *all[used] = blank;
      }
      return all[used++].get();
    }
    std::vector<std::unique_ptr<Block>> all;
    size_t used = 0;
  };

  // Read-only placeholders for unallocated pages and chunks.
  static inline Page blank_page{};
  static Chunk& GetBlankChunk() {
    static Chunk chunk = [] {
      Chunk blank;
      blank.fill(&blank_page);
      return blank;
    }();
    return chunk;
  }

  Page* GetPage(NodeId node) const {
    return (*root_[GetPageIndex(node) >> kChunkBits])[GetPageIndex(node) %
                                                      kChunkSize];
  }

  [[gnu::noinline]] Page* AddPage(NodeId node) {
    Chunk*& chunk = root_[GetPageIndex(node) >> kChunkBits];
    if (chunk == &GetBlankChunk()) chunk = chunks_.Allocate(GetBlankChunk());
    return (*chunk)[GetPageIndex(node) % kChunkSize] =
               pages_.Allocate(blank_page);
  }

  std::vector<Chunk*> root_;
  BlockPool<Chunk> chunks_;
  BlockPool<Page> pages_;
};

}  // namespace replan

#endif  // REPLAN_CORE_BASE_NODE_TABLE_H_
