#pragma once

#include "engines/slide/run.cuh"
#include "engines/slide/tile.cuh"
#include "smemkit/device/arena.cuh"

namespace smemkit {

/// The cells; then, for long middles, their heads and two arrays of spans.
template <class Op, class Entry = Stored<typename Op::State>>
using SlideArena = device::Arena<typename Op::Element, Entry, Entry, Entry>;

template <class Op>
inline constexpr int kSlideRun = slide_run_length(sizeof(typename Op::Element));

/// Gives each run after the first its total, and its head's. The gap counts as the start of the run
/// that follows it.
template <class Op, class T, class State>
__device__ __forceinline__ void total_runs(const SlideJob& job, const Op& op,
                                           const SlideTile<T>& tile, Stored<State>* totals,
                                           Stored<State>* heads) {
#pragma unroll 1
  for (int number = threadIdx.x; number < job.total_runs.count; number += blockDim.x) {
    const auto [line, run] = job.total_runs.place(number);
    const int first = (run + 1) * kSlideRun<Op>;
    const SharedLine<T> cells = tile.inputs(line).from(first);
    State total = op.identity();
    if (job.gap > 0 && first == job.tile_length)
      total = static_cast<const State*>(job.gaps)[tile.index(line)];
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

/// Returns the long middles, numbered as `job.total_runs`. Ends with a barrier.
template <class Op, class T>
__device__ __forceinline__ const auto* long_middles(const SlideJob& job, const Op& op,
                                                    const SlideTile<T>& tile,
                                                    const SlideArena<Op>& arena) {
  auto [cells, heads, spans, wider] = arena;
  auto* middles = heads + job.middle_runs * job.total_runs.run_step;
  total_runs(job, op, tile, spans, heads);
  __syncthreads();
#pragma unroll 1
  for (int k = 0; k < job.level_count; ++k) {
    const RunWidening level = job.levels[k];
    level.apply(op, threadIdx.x, blockDim.x, k % 2 == 0 ? spans : wider, k % 2 == 0 ? wider : spans,
                middles);
    __syncthreads();
  }
  return middles;
}

/// The results of the windows that start in one run. `middles` is null where they are short.
template <class Op, class T, class State>
__device__ __forceinline__ void results_of_run(const SlideJob& job, const Op& op,
                                               const SlideTile<T>& tile,
                                               const Stored<State>* middles, RunGrid::Place place,
                                               T (&results)[kSlideRun<Op>]) {
  const SharedLine<T> starts = tile.inputs(place.line).from(place.run * kSlideRun<Op>);
  State middle = op.identity();
  if (job.middle_runs > 0) {
    const Stored<State> stored = middles[job.total_runs.number(place)];
    middle = stored.state;
  } else {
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
  const auto finish = [&](int k, State window) { results[k] = op.finish(window); };
  // Two copies, since most windows need not pay for cuts.
  if (job.cuts == 0) {
    slide_run<kSlideRun<Op>>(op, starts, middle, starts.from(job.window), 0, finish);
  } else {
    slide_run<kSlideRun<Op>>(op, starts, middle, starts.from(job.window), job.cuts, finish);
  }
}

template <class Op>
__global__ void __launch_bounds__(kMostSlideThreads,
                                  is_light_state(sizeof(typename Op::State)) ? 2 : 1)
    slide_kernel(const __grid_constant__ SlideJob job, Op op, SlideArena<Op> arena) {
  using T = typename Op::Element;
  using Entry = Stored<typename Op::State>;
  const SlideTile<T> tile(job, arena.template get<0>());
  if (tile.is_empty()) return;
  tile.load();
  __syncthreads();

  const Entry* middles = job.middle_runs > 0 ? long_middles(job, op, tile, arena) : nullptr;
  if (job.tile_totals != nullptr) {
    for (int line = threadIdx.x; line < job.tile_lines && tile.has_line(line); line += blockDim.x) {
      static_cast<Entry*>(job.tile_totals)[tile.index(line)] =
          middles[job.total_runs.number({line, 0})];
    }
    return;
  }

#pragma unroll 1
  for (int first = 0; first < job.result_runs.count; first += blockDim.x) {
    const bool has_run = first + threadIdx.x < job.result_runs.count;
    const RunGrid::Place place = job.result_runs.place(first + threadIdx.x);
    T results[kSlideRun<Op>];
    if (has_run) results_of_run(job, op, tile, middles, place, results);
    __syncthreads();  // Results replace inputs that only this round and earlier ones read.
    if (!has_run) continue;
    const SharedLine<T> cells = tile.results(place.line).from(place.run * kSlideRun<Op>);
#pragma unroll
    for (int k = 0; k < kSlideRun<Op>; ++k) cells[k] = results[k];
  }
  __syncthreads();
  tile.store();
}

/// One level of turning tiles' totals into gaps, which the first level starts empty.
template <class Op, class Entry = Stored<typename Op::State>>
__global__ void gaps_kernel(TileWidening level, bool is_first, Op op, const Entry* spans,
                            Entry* wider, Entry* gaps) {
  const int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (is_first && index < level.middles) gaps[index] = {op.identity()};
  level.apply(op, index, int64_t{gridDim.x} * blockDim.x, spans, wider, gaps);
}

}  // namespace smemkit
