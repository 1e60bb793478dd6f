#pragma once

#include "backend/cuda_device.hpp"
#include "backend/scratch.hpp"
#include "engines/common/grid.hpp"
#include "engines/common/occupancy.cuh"
#include "engines/common/operators.cuh"
#include "engines/common/staged_tile.cuh"
#include "engines/scan/carries.cuh"
#include "engines/scan/plan.hpp"
#include "smemkit/device/arena.cuh"
#include "smemkit/device/block_scan.cuh"
#include "smemkit/device/launch.cuh"

namespace smemkit {

/// The total of some rows since the last start of a line, and whether one starts among them.
template <class Acc>
struct Run {
  Acc total;
  int restarts;
};

template <class Op>
struct JoinRuns {
  template <class Acc>
  __device__ Run<Acc> operator()(Run<Acc> upper, Run<Acc> lower) const {
    return {lower.restarts ? lower.total : Op{}(upper.total, lower.total),
            upper.restarts | lower.restarts};
  }
};

template <class Acc>
struct ScanStorage {
  device::BlockScanStorage<Run<Acc>, kScanThreads> one_column;
  Acc totals[kScanThreads];
  uint8_t restarts[kScanThreads];
  Acc carries[kScanThreads];
};

/// Scans the runs of the threads that share a column, `cols` threads apart.
template <class Op, class Acc>
__device__ __forceinline__ device::BlockScanResult<Run<Acc>> scan_groups(
    Run<Acc> run, int cols, int groups, Acc identity, ScanStorage<Acc>& storage) {
  const Run<Acc> nothing{identity, 0};
  if (cols == 1) return device::block_scan(run, JoinRuns<Op>{}, nothing, storage.one_column);
  const int thread = threadIdx.x;
  const auto exchange = [&](int distance) {
    storage.totals[thread] = run.total;
    storage.restarts[thread] = run.restarts;
    __syncthreads();
    const int from = thread - distance * cols;
    const Run<Acc> upper =
        from < 0 ? nothing : Run<Acc>{storage.totals[from], storage.restarts[from]};
    __syncthreads();
    return upper;
  };
  for (int distance = 1; distance < groups; distance *= 2)
    run = JoinRuns<Op>{}(exchange(distance), run);
  return {groups > 1 ? exchange(1) : nothing, run, nothing};
}

/// Where lines start among some rows: at `first`, then every `period`.
struct LineStarts {
  int first;
  int period;

  __device__ LineStarts(const Divisor& length, int64_t first_row) {
    constexpr int64_t kNever = 1 << 20;
    const int64_t phase = length.remainder(first_row);
    first = phase == 0 ? 0 : static_cast<int>(min(length.value() - phase, kNever));
    period = static_cast<int>(min(length.value(), kNever));
  }
};

/// Scans `count` elements `pitch` bytes apart, going on from `total`, and calls `emit(before,
/// after)` with the totals around each. Whole warps call.
template <class In, class Op, class Acc, class Emit>
__device__ __forceinline__ Acc walk(const char* from, int pitch, int count, LineStarts starts,
                                    Acc total, Acc identity, Emit emit) {
  const auto take = [&](Acc before) {
    total = Op{}(before, static_cast<Acc>(*reinterpret_cast<const In*>(from)));
    from += pitch;
    emit(before, total);
  };
  int next_start = starts.first;
  if (next_start == 0) {
    total = identity;
    next_start = starts.period;
  }
  if (__all_sync(device::kAllLanes, next_start >= count)) {
#pragma unroll 4
    for (int row = 0; row < count; ++row) take(total);
  } else {
#pragma unroll 4
    for (int row = 0; row < count; ++row) {
      const bool restarts = row == next_start;
      if (restarts) next_start += starts.period;
      take(restarts ? identity : total);
    }
  }
  return total;
}

/// The carry into this tile of column `col`. Each few warps collect one level of the tree.
template <class Op, class Acc>
__device__ __forceinline__ Acc find_carry(const ScanPlan& plan, const CarryTree<Acc>& tree,
                                          int row_tile, const TileBounds& bounds, int col,
                                          Acc identity, ScanStorage<Acc>& storage) {
  const int lanes_log2 = plan.in.tile_cols.value() > device::kWarpSize ? 6 : 5;
  const int last_slot = (kScanThreads >> lanes_log2) - 1;
  const int slot = threadIdx.x >> lanes_log2;
  const int lane = threadIdx.x & ((1 << lanes_log2) - 1);
  const int levels = min(plan.carry_levels, last_slot + 1);
  const bool one_column = plan.in.cols == 1;
  if ((one_column || lane < bounds.cols) && slot < levels) {
    const int64_t phase = plan.length.remainder(bounds.first_row);
    const bool restarts = phase == 0 || plan.length.value() - phase < bounds.rows;
    storage.carries[threadIdx.x] = tree.collect(
        row_tile, static_cast<int>(plan.rows_per_tile.divide(bounds.first_row - phase)),
        one_column ? 0 : bounds.first_col + lane, restarts, slot,
        slot == levels - 1 ? INT32_MAX : slot, Op{}, identity);
  }
  __syncthreads();
  Acc carry = identity;
  if (col >= bounds.cols) return carry;
#pragma unroll 1
  for (int level = 0; level < levels; ++level)
    carry = Op{}(storage.carries[(level << lanes_log2) + col], carry);
  return carry;
}

template <class In, class Op, class Acc = Accumulator<In, Op>>
__global__ void __launch_bounds__(kScanThreads,
                                  blocks_per_sm(sizeof(Acc) == 8 ? 4 : 5, kScanThreads))
    scan_kernel(const __grid_constant__ ScanPlan plan, device::Arena<char, char> arena,
                CarryTree<Acc> tree, Acc identity) {
  using Out = std::conditional_t<std::is_integral_v<In> && !kSelects<Op>, Acc, In>;
  __shared__ ScanStorage<Acc> storage;

  const uint32_t tile = blockIdx.x;
  const int tile_cols = plan.in.tile_cols.value();
  const auto row_tile = static_cast<int>(plan.strips.divide(tile));
  TileBounds bounds{int64_t{row_tile} * plan.tile_rows,
                    (tile - row_tile * plan.strips.value()) * tile_cols};
  bounds.rows = static_cast<int>(min(plan.rows - bounds.first_row, int64_t{plan.tile_rows}));
  bounds.cols = static_cast<int>(min(plan.in.cols - bounds.first_col, int64_t{tile_cols}));
  const StagedTile<In, kScanThreads> in(plan.in, bounds, arena.get<0>());
  if (threadIdx.x == 0 && plan.prefetch_tiles > 0 &&
      row_tile + plan.prefetch_tiles < plan.row_tiles - 1) {
    const char* ahead = plan.in.data + (bounds.first_row + plan.prefetch_tiles * plan.tile_rows) *
                                           plan.in.pitch_bytes;
    device::prefetch_to_l2(ahead - reinterpret_cast<uintptr_t>(ahead) % 16,
                           static_cast<int>(plan.tile_rows * plan.in.pitch_bytes) & -16);
  }
  in.load();

  int group = threadIdx.x;
  int col = plan.in.tile_cols.split(group);
  const int first = group * plan.rows_per_thread;
  const int rows = min(bounds.rows - first, plan.rows_per_thread);
  const LineStarts starts(plan.length, bounds.first_row + first);
  __syncthreads();

  Acc above = identity;
  if (plan.groups > 1) {
    const int count = col < bounds.cols ? rows : 0;
    const Run<Acc> run{walk<In, Op>(in.address(first, col), in.pitch_bytes(), count, starts,
                                    identity, identity, [](Acc, Acc) {}),
                       starts.first < count};
    const auto scanned = scan_groups<Op>(run, tile_cols, plan.groups, identity, storage);
    above = scanned.exclusive.total;
    if (plan.carries) {
      if (group == plan.groups - 1 && count > 0)
        tree.publish(row_tile, bounds.first_col + col, scanned.inclusive.total);
      const Acc carry = find_carry<Op>(plan, tree, row_tile, bounds, col, identity, storage);
      if (!scanned.exclusive.restarts) above = Op{}(carry, above);
    }
  }

  const StagedTile<Out, kScanThreads> out(plan.out, bounds,
                                          plan.shares_tile ? arena.get<0>() : arena.get<1>());
  // Only a tile of one group can have more columns than threads.
#pragma unroll 1
  for (int done = 0; done < bounds.cols; done += kScanThreads, col += kScanThreads) {
    char* to = out.address(first, col);
    walk<In, Op>(in.address(first, col), in.pitch_bytes(), col < bounds.cols ? rows : 0, starts,
                 above, identity, [&](Acc before, Acc after) {
                   *reinterpret_cast<Out*>(to) = static_cast<Out>(plan.exclusive ? before : after);
                   to += out.pitch_bytes();
                 });
  }
  __syncthreads();
  out.store();
}

template <class Op>
void launch_scan(const ScanProblem& problem, Stream stream) {
  const ScanPlan plan = plan_scan(problem, gpu_limits(problem.out.device()).shared_bytes_per_block);
  const unsigned grid = grid_of(plan.row_tiles * plan.strips.value());
  const device::Arena<char, char> arena{plan.in.shared_bytes,
                                        plan.shares_tile ? 0 : plan.out.shared_bytes};
  visit_input_type<Op>(problem.in.dtype(), [&]<class In>(std::type_identity<In>) {
    using Tree = CarryTree<Accumulator<In, Op>>;
    const std::size_t bytes = plan.carries ? Tree::bytes(plan.row_tiles, plan.in.cols) : 0;
    const Scratch scratch(bytes, problem.out.device(), stream);
    if (plan.carries) {
      device::throw_if_failed(cudaMemsetAsync(scratch.data(), 0, bytes, stream.handle),
                              "clearing a scan's carries");
    }
    device::launch(scan_kernel<In, Op>, {grid, kScanThreads, arena.bytes(), stream.handle}, plan,
                   arena, Tree(scratch.data<uint64_t>(), plan.row_tiles, plan.in.cols),
                   identity_of<In, Op>(problem.in.dtype()));
  });
}

}  // namespace smemkit
