#pragma once

#include "engines/common/element_batch.cuh"
#include "engines/neighbourhood/brick.hpp"
#include "engines/neighbourhood/values.cuh"

namespace smemkit {

/// Where the input at `position` of a tile's first window lies, along one axis.
__device__ __forceinline__ int offset_along(const BrickJob::TapAxis& axis, int position) {
  const int cell = position + axis.shift;
  if (static_cast<unsigned>(cell) < static_cast<unsigned>(axis.cells))
    return cell * axis.source_bytes;
  return axis.edge_bytes[BrickJob::kEdgeLength + (cell < 0 ? cell : cell - axis.cells)];
}

/// A thread's results: `kResults` neighbours across, for one leg of the march.
template <int kResults>
class BrickShare {
 public:
  __device__ __forceinline__ BrickShare(const BrickJob& job, int number, const float* cells)
      : job_(job), source(static_cast<int>(__cvta_generic_to_shared(cells))) {
    constant_ = source + job.constant_cell * 4;
    target_ = source + job.out.first_cell * 4;
    int places = 0;
#pragma unroll
    for (int k = 0; k < kMaxRank; ++k) {
      if (k == job.share_rank) break;
      const BrickJob::ShareAxis& axis = job.share_axes[k];
      const int position = axis.count.split(number);
      source += position * axis.source_bytes;
      target_ += position * axis.target_bytes;
      places += position * axis.place;
    }
    const auto place = [&](BrickJob::Role role) {
      return places >> role * BrickJob::kPlaceBits & ((1 << BrickJob::kPlaceBits) - 1);
    };
    // The last leg starts early, so that all are equally long.
    const int own = place(BrickJob::kMarch) * job.leg;
    march = min(own, job.taps[BrickJob::kMarch].results - job.leg);
    across = place(BrickJob::kAcross) * kResults;
    beside = place(BrickJob::kBeside);
    done_ = march - own;
    target_ += done_ * job.taps[BrickJob::kMarch].target_bytes;
  }

  [[nodiscard]] __device__ __forceinline__ float read(int line_bytes, int step_bytes) const {
    return *static_cast<const float*>(
        __cvta_shared_to_generic(static_cast<uint32_t>(min(line_bytes + step_bytes, constant_))));
  }

  /// Takes the results of each step in turn.
  __device__ __forceinline__ void write(const float (&sums)[kResults]) {
    const BrickJob::TapAxis& axis = job_.taps[BrickJob::kAcross];
#pragma unroll
    for (int k = 0; k < kResults; ++k) {
      const uint32_t address = target_ + k * axis.target_bytes;
      if (done_ >= 0 && (k == 0 || across + k < axis.results))
        *static_cast<float*>(__cvta_shared_to_generic(address)) = sums[k];
    }
    target_ += job_.taps[BrickJob::kMarch].target_bytes;
    ++done_;
  }

 private:
  const BrickJob& job_;
  int constant_;
  int target_;
  int done_;

 public:
  int source;  ///< Leaving out the axes that have roles.
  int march;
  int across;
  int beside;
};

/// In registers: a multiplication cannot read a kernel's parameter without a load of its own.
/// Adding a zero that differs by thread, for all the compiler knows, keeps it from going back to
/// those.
template <int kCount>
__device__ __forceinline__ void hold_weights(const BrickJob& job, float (&weights)[kCount]) {
  const float zero = __int_as_float(threadIdx.y);
#pragma unroll
  for (int k = 0; k < kCount; ++k) weights[k] = job.weights[k] + zero;
}

/// A window along one axis, which the march does not move.
template <int kTaps, int kResults>
__device__ __forceinline__ void sum_across(const BrickJob& job, BrickShare<kResults> share) {
  constexpr int kTapsPerTest = 3;
  const auto is_past = [&](int tap) {
    return tap > 0 && tap % kTapsPerTest == 1 && tap >= job.taps_across;
  };
  int lines[kTaps + kResults - 1] = {};
#pragma unroll
  for (int k = 0; k < kTaps + kResults - 1; ++k) {
    if (is_past(k - (kResults - 1))) break;
    lines[k] = offset_along(job.taps[BrickJob::kAcross], share.across + k);
  }
  const int step_bytes = job.taps[BrickJob::kMarch].source_bytes;
  int along = share.source + share.march * step_bytes;
#pragma unroll 1
  for (int step = 0; step < job.leg; ++step, along += step_bytes) {
    float values[kTaps + kResults - 1];
    float sums[kResults] = {};
#pragma unroll
    for (int k = 0; k < kResults - 1; ++k) values[k] = share.read(lines[k], along);
#pragma unroll
    for (int tap = 0; tap < kTaps; ++tap) {
      if (is_past(tap)) break;
      values[tap + kResults - 1] = share.read(lines[tap + kResults - 1], along);
      add_weighted(sums, job.weights[tap], values + tap);
    }
    share.write(sums);
  }
}

/// Each step loads one plane of inputs, which adds to the sums of `kMarch` steps.
template <int kMarch, int kAcross, int kBeside, bool kHasZeros, int kResults>
__device__ __forceinline__ void sum_marching(const BrickJob& job, BrickShare<kResults> share) {
  constexpr int kWidth = kAcross + kResults - 1;
  int lines[kBeside][kWidth];
#pragma unroll
  for (int row = 0; row < kBeside; ++row) {
    const int start =
        kBeside > 1 ? offset_along(job.taps[BrickJob::kBeside], share.beside + row) : 0;
#pragma unroll
    for (int k = 0; k < kWidth; ++k) {
      lines[row][k] = afresh(share.source + start +
                             offset_along(job.taps[BrickJob::kAcross], share.across + k));
    }
  }

  float weights[kMarch * kBeside * kAcross];
  hold_weights(job, weights);
  float sums[kMarch][kResults] = {};  // By how many taps along the march they have had, less 1.
  const auto take_step = [&](int along, auto is_wanted) {
    float values[kBeside][kWidth];
#pragma unroll
    for (int k = 0; k < kBeside * kWidth; ++k)
      values[k / kWidth][k % kWidth] = share.read(lines[k / kWidth][k % kWidth], along);
#pragma unroll
    for (int tap = kMarch - 1; tap >= 0; --tap) {
      if (!is_wanted(tap)) continue;
#pragma unroll
      for (int k = 0; k < kResults; ++k) sums[tap][k] = tap == 0 ? 0 : sums[max(tap - 1, 0)][k];
#pragma unroll
      for (int other = 0; other < kBeside * kAcross; ++other) {
        const float weight = weights[tap * kBeside * kAcross + other];
        const float* inputs = &values[other / kAcross][other % kAcross];
        if constexpr (kHasZeros) {
          add_weighted(sums[tap], weight, inputs);
        } else {
#pragma unroll
          for (int k = 0; k < kResults; ++k) sums[tap][k] = fmaf(weight, inputs[k], sums[tap][k]);
        }
      }
    }
    if (is_wanted(kMarch - 1)) share.write(sums[kMarch - 1]);
  };

  const BrickJob::TapAxis& march = job.taps[BrickJob::kMarch];
#pragma unroll 1
  for (int step = 0; step < job.leg + kMarch - 1; ++step) {
    if (step == kMarch - 1) {
      // Within a leg, a plane lies inside the brick and serves every sum.
      int along = (share.march + step + march.shift) * march.source_bytes;
#pragma unroll 1
      for (; step < job.leg; ++step, along += march.source_bytes)
        take_step(along, [](int) { return true; });
    }
    take_step(offset_along(march, share.march + step), [&](int tap) {
      return static_cast<unsigned>(step - tap) < static_cast<unsigned>(job.leg);
    });
  }
}

template <int kWindow>
__device__ __forceinline__ void sum_brick(const BrickJob& job, const float* cells) {
  constexpr BrickWindow kSize = kBrickWindows[kWindow];
#pragma unroll 1
  for (int number = threadIdx.x; number < job.shares; number += kBrickThreads) {
    const BrickShare<kSize.results> share(job, number, cells);
    if constexpr (kSize.march == 1) {
      sum_across<kSize.across>(job, share);
    } else if (job.has_zeros) {
      sum_marching<kSize.march, kSize.across, kSize.beside, true>(job, share);
    } else {
      sum_marching<kSize.march, kSize.across, kSize.beside, false>(job, share);
    }
  }
}

}  // namespace smemkit
