#pragma once

#include <cstdint>

#include "engines/common/axes.hpp"
#include "smemkit/device/divisor.hpp"

namespace smemkit {

using device::Divisor;
using device::SmallDivisor;

/// Turns a row-major position among some axes into an offset in each of `kArrays` arrays.
template <int kArrays>
class Indexer {
 public:
  struct Offsets {
    int64_t of[kArrays];
  };

  Indexer() = default;

  /// Takes the strides of the arrays from `first_array` on, times `scale`. No extent is 0.
  explicit Indexer(const Axes& axes, int first_array = 0, int64_t scale = 1) {
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis, ++rank_) {
      axes_[rank_].extent = Divisor(axis->extent);
      for (int k = 0; k < kArrays; ++k)
        axes_[rank_].strides[k] = axis->strides[first_array + k] * scale;
    }
  }

#ifdef __CUDACC__
  /// Cheap only where the indexer is in a `__grid_constant__` parameter.
  __device__ __forceinline__ Offsets operator()(int64_t position) const {
    Offsets offsets{};
    int axis = 0;
#pragma unroll 1
    for (; axis < rank_ - 1; ++axis) {
      const int64_t rest = axes_[axis].extent.divide(position);
      const int64_t index = position - rest * axes_[axis].extent.value();
      for (int k = 0; k < kArrays; ++k) offsets.of[k] += index * axes_[axis].strides[k];
      position = rest;
    }
    for (int k = 0; k < kArrays; ++k) offsets.of[k] += position * axes_[axis].strides[k];
    return offsets;
  }
#endif

 private:
  // What a low rank needs lies together: each line of parameters that a kernel reads is a miss.
  int rank_ = 0;
  struct {
    int64_t strides[kArrays] = {};
    Divisor extent;
  } axes_[kMaxRank + 1];  // One more, for an axis that a planner splits or adds.
};

}  // namespace smemkit
