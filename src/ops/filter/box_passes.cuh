#pragma once

#include "ops/filter/box_program.hpp"

// The last run along an axis may read past its box, into room that the planner leaves. What it
// computes from there is never stored.
namespace smemkit {

/// One thread's run within a pass.
template <class Acc>
struct Item {
  const Acc* source;
  const Acc* ahead;
  const Acc* middle;
  Acc* target;
  int results;  ///< Left along the run's axis, from this run's first on.
};

template <class Acc, int kRun>
__device__ __forceinline__ void store_run(const BoxPass& pass, const Item<Acc>& item, const Acc (&sums)[kRun]) {
#pragma unroll
  for (int k = 0; k < kRun; ++k) {
    if (k < item.results) item.target[k * pass.target_pitch] = sums[k];
  }
}

template <int kRun, int kTaps, class Acc>
__device__ __forceinline__ void weighted_sums(const BoxPass& pass, const Item<Acc>& item, const Acc* weights) {
  Acc sums[kRun] = {};
#pragma unroll 1
  for (int far = 0; far < pass.cross[1].count; ++far) {
#pragma unroll 1
    for (int near = 0; near < pass.cross[0].count; ++near) {
      const Acc* line = item.source + far * pass.cross[1].source_step + near * pass.cross[0].source_step;
      const Acc* line_weights = weights + far * pass.cross[1].weight_step + near * pass.cross[0].weight_step;
#pragma unroll 1
      for (int tap = 0; tap < pass.taps; tap += kTaps) {
        Acc weight[kTaps];
        bool any = false;
#pragma unroll
        for (int t = 0; t < kTaps; ++t) {
          weight[t] = tap + t < pass.taps ? line_weights[(tap + t) * pass.weight_step] : 0;
          any = any || weight[t] != 0;
        }
        if (!any) continue;
        Acc values[kRun + kTaps - 1];
#pragma unroll
        for (int k = 0; k < kRun + kTaps - 1; ++k) values[k] = line[(tap + k) * pass.source_pitch];
#pragma unroll
        for (int t = 0; t < kTaps; ++t) {
          if (weight[t] == 0) continue;
#pragma unroll
          for (int k = 0; k < kRun; ++k) sums[k] = fma(weight[t], values[k + t], sums[k]);
        }
      }
    }
  }
  store_run(pass, item, sums);
}

/// Window k is the run's inputs from k on, a middle that all share, and k + 1 inputs ahead.
/// Nothing is subtracted, so no value leaves a trace in a window that does not hold it.
template <int kRun, class Acc>
__device__ __forceinline__ void window_sums(const BoxPass& pass, const Item<Acc>& item) {
  const int pitch = pass.source_pitch;
  Acc sums[kRun];
  sums[kRun - 1] = item.source[(kRun - 1) * pitch];
#pragma unroll
  for (int k = kRun - 2; k >= 0; --k) sums[k] = item.source[k * pitch] + sums[k + 1];

  Acc rest = 0;
#pragma unroll 4
  for (int back = 1; back <= pass.direct; ++back) rest += item.ahead[-back * pitch];
  if (pass.middle.buffer >= 0) rest += *item.middle;
  Acc prefix = 0;
#pragma unroll
  for (int k = 0; k < kRun; ++k) {
    prefix += item.ahead[k * pitch];
    sums[k] = rest + (sums[k] + prefix);
  }
  store_run(pass, item, sums);
}

template <int kRun, class Acc>
__device__ __forceinline__ void run_total(const BoxPass& pass, const Item<Acc>& item) {
  Acc total = 0;
#pragma unroll
  for (int k = 0; k < kRun; ++k) total += item.source[k * pass.source_pitch];
  *item.target = total;
}

template <class Acc>
__device__ __forceinline__ void run_pass(const BoxProgram& program, const BoxPass& pass, Acc* cells,
                                         const Acc* weights) {
  constexpr int kLongRun = sizeof(Acc) == 8 ? kLongRunOfDoubles : kLongRunOfFloats;
  const auto at = [&](BoxCell cell) { return cells + program.buffer_starts[max(cell.buffer, 0)] + cell.offset; };
#pragma unroll 1
  for (int index = threadIdx.x; index < pass.items; index += blockDim.x) {
    int source = 0;
    int target = 0;
    int middle = 0;
    int results = pass.results;
    int rest = index;
#pragma unroll 1
    for (int k = 0; k < pass.rank; ++k) {
      const int position = pass.axes[k].count.split(rest);
      source += position * pass.axes[k].source_step;
      target += position * pass.axes[k].target_step;
      middle += position * pass.axes[k].middle_step;
      if (k == pass.run_axis) results -= position * pass.run;
    }
    const Item<Acc> item{at(pass.source) + source, at(pass.ahead) + source, at(pass.middle) + middle,
                         at(pass.target) + target, results};
    if (pass.kind == BoxPass::Kind::kWindow) {
      window_sums<kLongRun>(pass, item);
    } else if (pass.kind == BoxPass::Kind::kTotals) {
      run_total<kLongRun>(pass, item);
    } else if (pass.run == kShortRun) {
      weighted_sums<kShortRun, 3>(pass, item, weights);
    } else if (pass.taps_at_once == 3) {
      weighted_sums<kLongRun, 3>(pass, item, weights);
    } else {
      weighted_sums<kLongRun, 5>(pass, item, weights);
    }
  }
}

}  // namespace smemkit
