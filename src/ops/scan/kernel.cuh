#pragma once

#include "backend/scratch.hpp"
#include "ops/common/grid.hpp"
#include "ops/common/operators.cuh"
#include "ops/common/staged_tile.cuh"
#include "ops/scan/carries.cuh"
#include "ops/scan/plan.hpp"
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
  Acc carries[64];
  uint32_t ticket;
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
    const Run<Acc> upper = from < 0 ? nothing : Run<Acc>{storage.totals[from], storage.restarts[from]};
    __syncthreads();
    return upper;
  };
  for (int distance = 1; distance < groups; distance *= 2) run = JoinRuns<Op>{}(exchange(distance), run);
  return {groups > 1 ? exchange(1) : nothing, run, nothing};
}

template <class In, class Op, class Acc = Accumulator<In, Op>>
__global__ void __launch_bounds__(kScanThreads, sizeof(Acc) == 8 ? 4 : 6)
    scan_kernel(const __grid_constant__ ScanPlan plan, device::Arena<char, char> arena,
                CarryTree<Acc> tree, Acc identity) {
  using Out = std::conditional_t<std::is_integral_v<In> && !kSelects<Op>, Acc, In>;
  __shared__ ScanStorage<Acc> storage;
  const Op op;

  uint32_t tile = blockIdx.x;
  if (plan.carries) {
    if (threadIdx.x == 0) storage.ticket = tree.draw_ticket();
    __syncthreads();
    tile = storage.ticket;
  }
  const int tile_cols = plan.in.tile_cols.value();
  const int64_t row_tile = plan.strips.divide(tile);
  TileBounds bounds{row_tile * plan.tile_rows, (tile - row_tile * plan.strips.value()) * tile_cols};
  bounds.rows = static_cast<int>(min(plan.rows - bounds.first_row, int64_t{plan.tile_rows}));
  bounds.cols = static_cast<int>(min(plan.in.cols - bounds.first_col, int64_t{tile_cols}));
  const StagedTile<In, kScanThreads> in(plan.in, bounds, arena.get<0>());
  in.load();

  int group = threadIdx.x;
  const int col = plan.in.tile_cols.split(group);
  const int first = group * plan.rows_per_thread;
  const int count = col < bounds.cols ? min(bounds.rows - first, plan.rows_per_thread) : 0;
  // Lines start at this thread's rows `first_start`, `first_start + period`, ...
  constexpr int64_t kNever = 1 << 20;
  const int64_t phase = plan.length.remainder(bounds.first_row + first);
  const int first_start = phase == 0 ? 0 : static_cast<int>(min(plan.length.value() - phase, kNever));
  const int period = static_cast<int>(min(plan.length.value(), kNever));
  const auto walk = [&](Acc total, auto emit) {
    const char* from = in.address(first, col);
    int start = first_start;
#pragma unroll 4
    for (int row = 0; row < count; ++row, from += in.pitch_bytes()) {
      const bool starts = row == start;
      if (starts) start += period;
      const Acc before = starts ? identity : total;
      total = op(before, static_cast<Acc>(*reinterpret_cast<const In*>(from)));
      emit(before, total);
    }
    return total;
  };
  __syncthreads();

  const Run<Acc> run{walk(identity, [](Acc, Acc) {}), first_start < count};
  const auto scanned = scan_groups<Op>(run, tile_cols, plan.groups, identity, storage);
  Acc above = scanned.exclusive.total;
  if (plan.carries) {
    if (group == plan.groups - 1 && col < bounds.cols) {
      const int64_t line_start = bounds.first_row - plan.length.remainder(bounds.first_row);
      storage.carries[col] = tree.exchange(
          static_cast<int>(row_tile), static_cast<int>(plan.rows_per_tile.divide(line_start)),
          bounds.first_col + col, scanned.inclusive.total, scanned.inclusive.restarts, op, identity);
    }
    __syncthreads();
    if (count > 0 && !scanned.exclusive.restarts) above = op(storage.carries[col], above);
  }

  const StagedTile<Out, kScanThreads> out(plan.out, bounds,
                                          plan.shares_tile ? arena.get<0>() : arena.get<1>());
  char* to = out.address(first, col);
  walk(above, [&](Acc before, Acc after) {
    *reinterpret_cast<Out*>(to) = static_cast<Out>(plan.exclusive ? before : after);
    to += out.pitch_bytes();
  });
  __syncthreads();
  out.store();
}

template <class Op>
void launch_scan(const ScanProblem& problem, Stream stream) {
  const ScanPlan plan = plan_scan(problem);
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
