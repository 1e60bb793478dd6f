#pragma once

#include "engines/slide/gaps.cuh"
#include "engines/slide/run.cuh"
#include "engines/slide/tile.cuh"
#include "smemkit/device/arena.cuh"

namespace smemkit {

/// The cells; then, for long middles, their heads and two arrays of spans.
template <class Op, class Entry = Stored<typename Op::State>>
using SlideArena = device::Arena<typename Op::Element, Entry, Entry, Entry>;

template <class Op>
inline constexpr int kSlideRun = slide_run_length(sizeof(typename Op::Element));

/// Gives each run after the first its total, and its head's.
template <class Op, class T, class State>
__device__ __forceinline__ void total_runs(const SlideJob& job, const Op& op,
                                           const SlideTile<T>& tile, Stored<State>* totals,
                                           Stored<State>* heads) {
  const int skipped_cells = tile.skipped_cells();
#pragma unroll 1
  for (int number = threadIdx.x; number < job.total_runs.count; number += blockDim.x) {
    const auto [line, run] = job.total_runs.place(number);
    const int first = (run + 1) * kSlideRun<Op>;
    const SharedLine<T> cells = tile.inputs(line).from(first);
    State total = op.identity();
    if (first + kSlideRun<Op> <= skipped_cells) {
      // One skipped cell stands for all. A constant would be stored word by word.
      heads[number] = totals[number] = {op.lift(cells[0])};
      continue;
    }
    T values[kSlideRun<Op>];
#pragma unroll
    for (int k = 0; k < kSlideRun<Op>; ++k) values[k] = cells[k];
#pragma unroll
    for (int k = 0; k < kSlideRun<Op>; ++k) {
      if (k == job.head) heads[number] = {total};
      total = operators::append(op, total, values[k]);
    }
    totals[number] = {total};
  }
}

/// Puts the totals of whole runs before each head, which makes it a middle. Ends with a barrier.
template <class Op, class Entry>
__device__ __forceinline__ void widen_middles(const SlideJob& job, const Op& op, Entry* spans,
                                              Entry* wider, Entry* middles) {
#pragma unroll 1
  for (int k = 0; k < job.level_count; ++k) {
    const RunWidening level = job.levels[k];
    level.apply(op, threadIdx.x, blockDim.x, k % 2 == 0 ? spans : wider, k % 2 == 0 ? wider : spans,
                middles);
    __syncthreads();
  }
}

/// The state of the elements that all windows of a run share.
template <class Op, class T, class State>
__device__ __forceinline__ State middle_of_run(const SlideJob& job, const Op& op,
                                               const SlideTile<T>& tile,
                                               const Stored<State>* middles,
                                               const Stored<State>* gaps, RunGrid::Place place) {
  State middle = op.identity();
  if (job.middle_runs > 0) {
    const Stored<State> stored = middles[job.total_runs.number(place)];
    middle = stored.state;
    if (job.gap > 0) middle = op.combine(middle, gaps[place.line].state);
  } else {
    const SharedLine<T> starts = tile.inputs(place.line).from(place.run * kSlideRun<Op>);
#pragma unroll 1
    for (int k = job.middle_start; k < job.window; ++k)
      middle = operators::append(op, middle, starts[k]);
  }
  if constexpr (operators::Repeats<Op>) {
#pragma unroll 1
    for (int lap = 0; lap < job.lap_count; ++lap) {
      const State once = static_cast<const State*>(job.lap_totals)[tile.index(place.line, lap)];
      middle = op.combine(middle, op.repeated(once, static_cast<T>(job.lap_times[lap])));
    }
  }
  return middle;
}

template <class Op>
__global__ void __launch_bounds__(kMostSlideThreads,
                                  is_light_state(sizeof(typename Op::State)) ? 2 : 1)
    slide_kernel(const __grid_constant__ SlideJob job, Op op, SlideArena<Op> arena) {
  using T = typename Op::Element;
  auto [tile_cells, heads, spans, wider] = arena;
  auto* middles = heads + job.middle_runs * job.total_runs.run_step;
  auto* gaps = spans;  // Which are then used up.
  const SlideTile<T> tile(job, tile_cells);
  if (tile.is_empty()) return;
  tile.load();
  __syncthreads();

  if (job.middle_runs > 0) {
    total_runs(job, op, tile, spans, heads);
    __syncthreads();
    if (job.gap > 0) publish_total(job, op, tile, spans);
    if (!tile.has_results()) return;
    widen_middles(job, op, spans, wider, middles);
  }
  if (job.gap > 0) {
    collect_gaps(job, op, tile, gaps);
    __syncthreads();
  }

#pragma unroll 1
  for (int first = 0; first < job.result_runs.count; first += blockDim.x) {
    const bool has_run = first + threadIdx.x < job.result_runs.count;
    const RunGrid::Place place = job.result_runs.place(first + threadIdx.x);
    T results[kSlideRun<Op>];
    if (has_run) {
      const SharedLine<T> starts = tile.inputs(place.line).from(place.run * kSlideRun<Op>);
      results_of_run(op, starts, middle_of_run(job, op, tile, middles, gaps, place),
                     starts.from(job.window), job.cuts, results);
    }
    __syncthreads();  // Results replace inputs that only this round and earlier ones read.
    if (!has_run) continue;
    const SharedLine<T> cells = tile.results(place.line).from(place.run * kSlideRun<Op>);
#pragma unroll
    for (int k = 0; k < kSlideRun<Op>; ++k) cells[k] = results[k];
  }
  __syncthreads();
  tile.store();
}

}  // namespace smemkit
