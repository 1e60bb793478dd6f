#pragma once

#include "smemkit/device/thread.cuh"

namespace smemkit::device {

template <class T, int kThreads>
struct BlockReduceStorage {
  static_assert(kThreads % kWarpSize == 0 && kThreads <= 1024, "a block of whole warps");
  T warp_totals[kThreads / kWarpSize];
};

/// Combines one value per thread in thread order, always with the same grouping. `op` is
/// associative and need not commute. All `kThreads` threads of the block call, and all get the
/// result. Holds one barrier; `storage` is shared memory, and is free again after the next one.
template <class T, int kThreads, class Op>
__device__ T block_reduce(T value, Op op, BlockReduceStorage<T, kThreads>& storage) {
  const int lane = thread_rank() % kWarpSize;
  // Only lane 0's result counts: the others wrap round the warp.
#pragma unroll
  for (int distance = 1; distance < kWarpSize; distance *= 2) {
    value = op(value, shuffle(value, lane + distance));
  }
  if (lane == 0) storage.warp_totals[thread_rank() / kWarpSize] = value;
  __syncthreads();

  T total = storage.warp_totals[0];
#pragma unroll
  for (int warp = 1; warp < kThreads / kWarpSize; ++warp) {
    total = op(total, storage.warp_totals[warp]);
  }
  return total;
}

}  // namespace smemkit::device
