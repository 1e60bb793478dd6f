#pragma once

#include "engines/common/float_chunks.cuh"
#include "engines/scan/warp_lines.hpp"
#include "smemkit/device/thread.cuh"

namespace smemkit {

/// Scans one step of a line in place, from `carry`, which it moves on. The whole warp calls.
template <class Op, int kCount, class State = typename Op::State>
__device__ __forceinline__ void scan_step(const Op& op, int team, float (&values)[kCount],
                                          State& carry) {
  const int member = threadIdx.x & (team - 1);
  State own[kCount];
  own[0] = op.lift(values[0]);
#pragma unroll
  for (int k = 1; k < kCount; ++k) own[k] = op.append(own[k - 1], values[k]);
  State total = own[kCount - 1];
#pragma unroll
  for (int distance = 1; distance < device::kWarpSize; distance *= 2) {
    const State earlier = __shfl_up_sync(device::kAllLanes, total, distance);
    if (member >= distance) total = op.combine(earlier, total);
  }
  const State earlier = __shfl_up_sync(device::kAllLanes, total, 1);
  const State before = member == 0 ? carry : op.combine(carry, earlier);
#pragma unroll
  for (int k = 0; k < kCount; ++k) values[k] = op.finish(op.combine(before, own[k]));
  carry = op.combine(carry, __shfl_sync(device::kAllLanes, total, team - 1, team));
}

template <class Op, int kPerChunk>
__global__ void __launch_bounds__(kWarpLineThreads)
    warp_lines_kernel(const __grid_constant__ WarpLines plan, Op op) {
  const int team = 1 << plan.team_log2;
  const int teams = kWarpLineThreads >> plan.team_log2;
  const int member = threadIdx.x & (team - 1);
  const int64_t first_line = int64_t{blockIdx.x} * teams * plan.lines_per_team;
  const auto lines =
      static_cast<int>(min(plan.lines - first_line, int64_t{teams * plan.lines_per_team}));
  const uint4* in = static_cast<const uint4*>(plan.in) + first_line * plan.chunks;
  uint4* out = static_cast<uint4*>(plan.out) + first_line * plan.chunks;

  typename Op::State carry = op.identity();
  int start = 0;  // Of the next step, within its line.
#pragma unroll 1
  for (int done = 0; done < lines;) {
    uint4 chunks[kStepsAtOnce] = {};
    int offsets[kStepsAtOnce];
    bool starts_line[kStepsAtOnce];
#pragma unroll
    for (int k = 0; k < kStepsAtOnce; ++k) {
      const int line = done + (threadIdx.x >> plan.team_log2);
      const bool exists = line < lines && start + member < plan.chunks;
      offsets[k] = exists ? line * plan.chunks + start + member : -1;
      if (exists) chunks[k] = in[offsets[k]];
      starts_line[k] = start == 0;
      start = start + team < plan.chunks ? start + team : 0;
      if (start == 0) done += teams;
    }
    with_chunk_type<kPerChunk>(plan.dtype, [&]<class Stored>(std::type_identity<Stored>) {
#pragma unroll
      for (int k = 0; k < kStepsAtOnce; ++k) {
        float values[kPerChunk];
        unpack_chunk<Stored>(chunks[k], values);
        if (starts_line[k]) carry = op.identity();
        scan_step(op, team, values, carry);
        if (offsets[k] >= 0) out[offsets[k]] = packed_chunk<Stored>(values);
      }
    });
  }
}

}  // namespace smemkit
