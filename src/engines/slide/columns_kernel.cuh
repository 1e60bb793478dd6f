#pragma once

#include "engines/slide/column_runs.cuh"
#include "engines/slide/line_team.cuh"
#include "engines/slide/run.cuh"
#include "engines/slide/widening.hpp"

namespace smemkit {

template <class Op>
struct ColumnsStorage {
  using Entries = Stored<typename Op::State>[kMostColumnWarps][kColumnLanes];
  typename ColumnRuns<typename Op::Element>::Sources sources[kMostColumnWarps];
  Entries start_totals, end_totals, gap_shares;
};

/// What all of a thread's windows share: the starts of the later warps, the gap, and the ends of
/// the earlier warps. On the way it publishes the block's total. All threads call.
template <class Op, class State>
__device__ __forceinline__ State middle_of_rows(const ColumnsJob& job, const Op& op, int64_t line,
                                                int64_t block, State start_total, State end_total,
                                                ColumnsStorage<Op>& storage) {
  const GapTree& gaps = job.plan.gaps;
  const int warp = threadIdx.x / kColumnLanes;
  const int lane = threadIdx.x % kColumnLanes;
  State middle = op.identity();
  const auto take = [&](const auto& entries, int first, int end) {
#pragma unroll 1
    for (int other = first; other < end; ++other) {
      const Stored<State> stored = entries[other][lane];
      middle = op.combine(middle, stored.state);
    }
  };
  storage.start_totals[warp][lane] = {start_total};
  storage.end_totals[warp][lane] = {end_total};
  __syncthreads();

  take(storage.end_totals, 0, warp);
  if (gaps.length > 0 && warp == job.plan.warps - 1)
    LineTeam<Op>{{op}, gaps, line, line < gaps.lines}.publish(block, op.combine(middle, end_total));
  take(storage.start_totals, warp + 1, job.plan.warps);
  if (gaps.length == 0) return middle;

  const LineTeam<Op> team{{op}, gaps, line, line < gaps.lines, job.collecting_warps, warp};
  if (warp < team.size) storage.gap_shares[warp][lane] = {team.share_of_gap(block)};
  __syncthreads();
  take(storage.gap_shares, 0, team.size);
  return middle;
}

/// A thread has two runs, so that the steps which join it to the others cost half as much.
template <class Op>
__global__ void __launch_bounds__(kMostColumnWarps* kColumnLanes, 2)
    columns_kernel(const __grid_constant__ ColumnsJob job, Op op) {
  using T = typename Op::Element;
  using Runs = ColumnRuns<T>;
  __shared__ ColumnsStorage<Op> storage;
  const ColumnsPlan& plan = job.plan;
  const auto [first_line, block] = job.corner(blockIdx.x).of;
  if (first_line >= plan.gaps.lines) return;
  const int warp = threadIdx.x / kColumnLanes;
  const int64_t line = first_line + threadIdx.x % kColumnLanes;
  const auto [in_offset, out_offset] = job.line_offsets(min(line, plan.gaps.lines - 1)).of;
  const int64_t first_result = (block - (plan.gaps.blocks - plan.tiles)) * plan.tile_length;
  const int first = warp * Runs::kRows;

  Runs runs(job, job.in.data + in_offset, job.start + first_result, first, storage.sources[warp]);
  const auto later_starts = operators::total_of(op, runs.starts[1]);
  const auto earlier_ends = operators::total_of(op, runs.ends[0]);
  const auto all_starts = operators::append_all(op, later_starts, runs.starts[0]);
  const auto all_ends = operators::append_all(op, earlier_ends, runs.ends[1]);
  const auto middle = middle_of_rows(job, op, line, block, all_starts, all_ends, storage);
  if (first_result < 0 || line >= plan.gaps.lines) return;

  int count =
      static_cast<int>(min(job.out.length - first_result, int64_t{plan.tile_length})) - first;
  char* out = job.out.data + out_offset + (first_result + first) * job.out.stride_bytes;
#pragma unroll 1
  for (int run = 0; run < 2 && count > 0; ++run, count -= Runs::kRun) {
    const auto run_middle = op.combine(middle, run == 0 ? later_starts : earlier_ends);
    T results[Runs::kRun];
    results_of_run(op, runs.starts[0] + 0, run_middle, runs.ends[0] + 0, 0, results);
    char* column = device::as_global(afresh(out));
    write_elements(
        job.out.dtype, [&](int k) { return column + int64_t{k} * job.out.stride_bytes; }, results,
        count);
    out += int64_t{Runs::kRun} * job.out.stride_bytes;
    runs.advance();
  }
}

}  // namespace smemkit
