#pragma once

#include <cstdint>

#include "operators/window.hpp"

namespace smemkit {

/// One thread's run of `kRun` neighbouring windows. Window `k` is the suffix of `starts` from `k`
/// on, the `middle` that all share, and the first `k` of `ends`; `emit(k, state)` gets it.
///
/// A window shorter than the run cuts it into parts of its own length, counted from the run's end.
/// Each part is then a run of its own with no middle. Bit `k` of `cuts` says that one begins at
/// `k`.
template <int kRun, class Op, class Line, class Emit>
__device__ __forceinline__ void slide_run(const Op& op, Line starts, typename Op::State middle,
                                          Line ends, uint32_t cuts, Emit emit) {
  typename Op::State suffixes[kRun];
  auto suffix = op.identity();
#pragma unroll
  for (int k = kRun - 1; k >= 0; --k) {
    suffixes[k] = suffix = operators::prepend(op, starts[k], suffix);
    if (cuts >> k & 1) suffix = op.identity();
  }
  auto prefix = middle;
#pragma unroll
  for (int k = 0; k < kRun; ++k) {
    if (k > 0) prefix = operators::append(op, prefix, ends[k - 1]);
    if (cuts >> k & 1) prefix = op.identity();
    emit(k, op.combine(suffixes[k], prefix));
  }
}

}  // namespace smemkit
