#pragma once

#include "engines/common/shared_line.cuh"
#include "engines/neighbourhood/box_program.hpp"
#include "engines/slide/run.cuh"
#include "operators/scaled_sum.hpp"

// The last run along an axis may read past its box, into room that the planner leaves. What it
// computes from there is never stored.
namespace smemkit {

template <class Acc, int kRun>
__device__ __forceinline__ void store_run(SharedLine<Acc> target, int results,
                                          const Acc (&sums)[kRun]) {
  if (results >= kRun) {
#pragma unroll
    for (int k = 0; k < kRun; ++k) target[k] = sums[k];
  } else {
#pragma unroll
    for (int k = 0; k < kRun - 1; ++k) {
      if (k < results) target[k] = sums[k];
    }
  }
}

template <int kTaps, class Acc, int kRun>
__device__ __forceinline__ void weighted_sums(Acc (&sums)[kRun], const BoxPass& pass, Acc* source,
                                              const Acc* weights) {
#pragma unroll 1
  for (int far = 0; far < pass.cross[1].count; ++far) {
#pragma unroll 1
    for (int near = 0; near < pass.cross[0].count; ++near) {
      const int line_offset = far * pass.cross[1].source_step + near * pass.cross[0].source_step;
      const Acc* line_weights =
          weights + far * pass.cross[1].weight_step + near * pass.cross[0].weight_step;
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
        const SharedLine<Acc> line(source, line_offset + tap * pass.source_pitch,
                                   pass.source_pitch);
        Acc values[kRun + kTaps - 1];
#pragma unroll
        for (int k = 0; k < kRun + kTaps - 1; ++k) values[k] = line[k];
#pragma unroll
        for (int t = 0; t < kTaps; ++t) {
          if (weight[t] == 0) continue;
#pragma unroll
          for (int k = 0; k < kRun; ++k) sums[k] = fma(weight[t], values[k + t], sums[k]);
        }
      }
    }
  }
}

template <class Acc>
__device__ __forceinline__ Acc sum_of(SharedLine<Acc> line, int count) {
  Acc total = 0;
  int k = 0;
#pragma unroll 1
  for (; k + 8 <= count; k += 8) {
    total += ((line[k] + line[k + 1]) + (line[k + 2] + line[k + 3])) +
             ((line[k + 4] + line[k + 5]) + (line[k + 6] + line[k + 7]));
  }
  Acc rest = 0;
#pragma unroll
  for (int more = 0; more < 7; ++more) {
    if (k + more >= count) break;
    rest += line[k + more];
  }
  return total + rest;
}

/// One thread's run within a pass: its offsets in the boxes, and the results left from its first
/// on.
struct Item {
  int source = 0;
  int target = 0;
  int middle = 0;
  int results;
};

template <bool kWithMiddle, class Visit>
__device__ __forceinline__ void for_each_item(const BoxPass& pass, Visit visit) {
#pragma unroll 1
  for (int index = threadIdx.x; index < pass.items; index += blockDim.x) {
    Item item{.results = pass.results};
    int rest = index;
    const auto place = [&](int k) {
      const int position = pass.axes[k].count.split(rest);
      item.source += position * pass.axes[k].source_step;
      item.target += position * pass.axes[k].target_step;
      if constexpr (kWithMiddle) item.middle += position * pass.axes[k].middle_step;
      if (k == pass.run_axis) item.results -= position * pass.run;
    };
    place(0);
#pragma unroll 1
    for (int k = 1; k < pass.rank; ++k) place(k);
    visit(item);
  }
}

template <class Acc>
__device__ __forceinline__ void run_pass(const BoxPass& pass, Acc* cells, const Acc* weights) {
  constexpr int kLongRun = sizeof(Acc) == 8 ? kLongRunOfDoubles : kLongRunOfFloats;
  const auto target = [&](const Item& item) {
    return SharedLine<Acc>(cells, pass.target.offset + item.target, pass.target_pitch);
  };
  const auto weigh = [&]<int kRun, int kTaps>() {
    for_each_item<false>(pass, [&](const Item& item) {
      Acc sums[kRun] = {};
      weighted_sums<kTaps>(sums, pass, cells + pass.source.offset + item.source, weights);
      store_run(target(item), item.results, sums);
    });
  };
  // With a pitch that the compiler knows, addresses cost no instructions.
  const auto slide = [&](int source_pitch, int target_pitch) {
    for_each_item<true>(pass, [&](const Item& item) {
      const SharedLine<Acc> starts(cells, pass.source.offset + item.source, source_pitch);
      const SharedLine<Acc> ahead(cells, pass.ahead.offset + item.source, source_pitch);
      const Acc middle =
          sum_of(ahead.from(-pass.direct), pass.direct) +
          sum_of(SharedLine<Acc>(cells, pass.middle.offset + item.middle, pass.middle_pitch),
                 pass.middles) +
          ahead[0];
      Acc sums[kLongRun];
      slide_run<kLongRun>(operators::ScaledSum<Acc>{}, starts, middle, ahead.from(1), 0,
                          [&](int k, Acc sum) { sums[k] = sum; });
      store_run(SharedLine<Acc>(cells, pass.target.offset + item.target, target_pitch),
                item.results, sums);
    });
  };

  if (pass.kind == BoxPass::Kind::kTotals) {
    for_each_item<false>(pass, [&](const Item& item) {
      target(item)[0] = sum_of(
          SharedLine<Acc>(cells, pass.source.offset + item.source, pass.source_pitch), kLongRun);
    });
  } else if (pass.kind == BoxPass::Kind::kWindow) {
    if (pass.source_pitch == 1 && pass.target_pitch == 1) {
      slide(1, 1);
    } else {
      slide(pass.source_pitch, pass.target_pitch);
    }
  } else if (pass.run == kShortRun) {
    weigh.template operator()<kShortRun, 3>();
  } else if (pass.taps_at_once == 1) {
    weigh.template operator()<kLongRun, 1>();
  } else if (pass.taps_at_once == 3) {
    weigh.template operator()<kLongRun, 3>();
  } else {
    weigh.template operator()<kLongRun, 5>();
  }
}

}  // namespace smemkit
