#pragma once

#include <optional>

#include "smemkit/api.hpp"
#include "smemkit/axis_list.hpp"
#include "smemkit/mode.hpp"
#include "smemkit/stream.hpp"
#include "smemkit/view.hpp"

namespace smemkit {

struct [[gnu::abi_tag("v2")]] StencilOptions {
  /// How many times to apply the weights; the mode applies afresh each time. 0 only converts.
  int64_t steps = 1;
  /// The input axis that each axis of the weights runs along. Empty means the last axes.
  Dims axes{};
  /// One per axis of the weights, or one for them all; empty means 0. Along an axis with `n`
  /// weights, the first meets element `i - n / 2 - origin`, and one of them must meet `i`.
  Dims origin{};
  Mode mode = Mode::kReflect;
  double cval = 0.0;
  /// One per axis of the weights, in place of `mode` and of `cval`.
  AxisList<Mode> modes{};
  AxisList<double> cvals{};
  /// The result's type. For an integer type each step's sums are truncated and wrap, as in SciPy.
  std::optional<DType> dtype{};
  /// Added after each step. It has the result's type and device, and broadcasts to its shape.
  std::optional<View> source{};
};

/// Without a `dtype`, floats keep their type. Integers of 16 bits or fewer give float32, wider
/// ones float64.
SMEMKIT_API ArraySpec stencil_result(const ArraySpec& in, const ArraySpec& weights,
                                     const StencilOptions& options = {});

/// `scipy.ndimage.correlate`. `weights` has rank 1 to 3, at most 2^20 elements and any real type,
/// and is on `in`'s device or the CPU (where it is read before the call returns). A zero weight
/// ignores its element, even a NaN.
SMEMKIT_API void stencil(const View& in, const View& weights, const View& out,
                         const StencilOptions& options = {}, Stream stream = {});

}  // namespace smemkit
