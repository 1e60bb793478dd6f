#pragma once

#include "smemkit/device/thread.cuh"

namespace smemkit::device {

template <class T, int kThreads>
struct BlockScanStorage {
  static_assert(kThreads % kWarpSize == 0 && kThreads <= 1024, "a block of whole warps");
  T warp_totals[kThreads / kWarpSize];
};

template <class T>
struct BlockScanResult {
  T exclusive;  ///< Over the threads before this one; the identity for the first.
  T inclusive;  ///< The same, with this thread's value.
  T total;      ///< Over the whole block: the carry for a next tile.
};

/// Combines one value per thread in thread order, always with the same grouping. `op` is
/// associative and need not commute. All `kThreads` threads of the block call, and each gets its
/// result. Holds one barrier; `storage` is shared memory, and is free again after the next one.
template <class T, int kThreads, class Op>
__device__ BlockScanResult<T> block_scan(T value, Op op, T identity,
                                         BlockScanStorage<T, kThreads>& storage) {
  const int lane = thread_rank() % kWarpSize;
  const int warp = thread_rank() / kWarpSize;
#pragma unroll
  for (int distance = 1; distance < kWarpSize; distance *= 2) {
    const T earlier = shuffle(value, lane - distance);
    if (lane >= distance) value = op(earlier, value);
  }
  const T previous_lane = shuffle(value, lane - 1);
  if (lane == kWarpSize - 1) storage.warp_totals[warp] = value;
  __syncthreads();

  T earlier_warps = identity;
  T total = storage.warp_totals[0];
  if constexpr (sizeof(T) <= 16) {
#pragma unroll
    for (int other = 1; other < kThreads / kWarpSize; ++other) {
      if (other == warp) earlier_warps = total;
      total = op(total, storage.warp_totals[other]);
    }
  } else {
    // The same, without the registers to hold every warp's total at once.
    int other = 1;
#pragma unroll 1
    for (; other < warp; ++other) total = op(total, storage.warp_totals[other]);
    if (warp > 0) earlier_warps = total;
#pragma unroll 1
    for (; other < kThreads / kWarpSize; ++other) total = op(total, storage.warp_totals[other]);
  }
  return {lane == 0 ? earlier_warps : op(earlier_warps, previous_lane), op(earlier_warps, value),
          total};
}

}  // namespace smemkit::device
