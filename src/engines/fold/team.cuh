#pragma once

#include "engines/common/combiner.cuh"
#include "engines/common/element_batch.cuh"
#include "engines/fold/plan.hpp"
#include "smemkit/device/block_reduce.cuh"

// What both passes of a fold end with.
namespace smemkit {

template <class State>
struct TeamStorage {
  device::BlockReduceStorage<State, kFoldThreads> whole_block;
  State states[kFoldThreads];
};

/// The threads that work on one result, which are `spacing` apart.
struct Team {
  int size;
  int spacing;
  int member;
  bool works;  ///< False for threads past the last result.

  /// All threads of the block call, once unless teams are of one. Member 0 gets the result.
  template <class Op, class State>
  __device__ __forceinline__ State combine(const Op& op, State state,
                                           TeamStorage<State>& storage) const {
    if (size < kFoldThreads) return combine_in_steps(op, state, storage);
    return device::block_reduce(state, Combiner<Op>{op}, storage.whole_block);
  }

  /// The same in less code, with a barrier for each halving of the team.
  template <class Op, class State>
  __device__ __forceinline__ State combine_in_steps(const Op& op, State state,
                                                    TeamStorage<State>& storage) const {
    const Combiner<Op> combiner{op};
    for (int half = size / 2; half > 0; half /= 2) {
      if (member >= half && member < 2 * half) storage.states[threadIdx.x] = state;
      __syncthreads();
      if (works && member < half)
        state = combiner(state, storage.states[threadIdx.x + half * spacing]);
    }
    return state;
  }
};

/// Where a pass writes: results of `dtype`, or states.
struct FoldTarget {
  char* data;
  DType dtype;
  int element_bytes;
  bool takes_states;

  template <class Op>
  __device__ __forceinline__ void put(const Op& op, int64_t offset,
                                      typename Op::State state) const {
    if (takes_states) {
      reinterpret_cast<typename Op::State*>(data)[offset] = state;
    } else {
      const decltype(op.finish(state)) result[] = {op.finish(state)};
      write_elements(dtype, [&](int) { return data + offset * element_bytes; }, result);
    }
  }
};

}  // namespace smemkit
