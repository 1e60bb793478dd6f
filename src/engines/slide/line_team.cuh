#pragma once

#include "engines/common/combiner.cuh"
#include "engines/slide/gap_tree.hpp"
#include "smemkit/device/thread.cuh"

namespace smemkit {

/// The threads that do a block's part in the GapTree for one line. Operators that slide commute,
/// so states come in any order.
template <class Op>
struct LineTeam {
  using State = typename Op::State;

  /// Publishes the block's total, which member 0 has, and the parents that it completes.
  __device__ __forceinline__ void publish(int64_t block, State total) const {
    int64_t place = block;
    int64_t level_start = 0;
#pragma unroll 1
    for (int level = 0;; ++level) {
      const int64_t node = level_start + place;
      if (works && member == 0) Slot(total).store(slot(node));
      if (level == tree.top_level || (place + 1) % GapTree::kRadix != 0) break;
      const auto sibling = [&](int k) { return k < GapTree::kRadix - 1 ? node - 1 - k : -1; };
      total = combine(total, joined(share_of(sibling)));
      level_start += tree.blocks >> (level * GapTree::kRadixLog2);
      place >>= GapTree::kRadixLog2;
    }
  }

  /// This member's share of the block's gap.
  [[nodiscard]] __device__ __forceinline__ State share_of_gap(int64_t block) const {
    return share_of([&](int k) { return tree.gap_node(block, k); });
  }

  /// Member 0 gets the total of all members' states. They are neighbouring lanes, and unless the
  /// team is of one, the whole warp calls.
  [[nodiscard]] __device__ __forceinline__ State joined(State state) const {
#pragma unroll 1
    for (int distance = size / 2; distance > 0; distance /= 2)
      state = combine(state, device::shuffle(state, threadIdx.x + distance));
    return state;
  }

  Combiner<Op> combine;
  const GapTree& tree;
  int64_t line;
  bool works;  ///< False past the last line.
  int size = 1;
  int member = 0;

 private:
  using Slot = CarrySlot<State>;

  [[nodiscard]] __device__ Slot* slot(int64_t node) const {
    return static_cast<Slot*>(tree.slots) + node * tree.lines + line;
  }

  /// Waits for this member's share of the nodes `node(0)`, `node(1)`... up to a negative one.
  template <class Node>
  [[nodiscard]] __device__ __forceinline__ State share_of(Node node) const {
    State state = combine.op.identity();
#pragma unroll 1
    for (int number = member; works; number += size) {
      const int64_t wanted = node(number);
      if (wanted < 0) break;
      Slot loaded{};
      while (!loaded.is_ready()) loaded.load(slot(wanted));
      state = combine(state, loaded.state());
    }
    return state;
  }
};

}  // namespace smemkit
