#pragma once

#include <optional>

#include "smemkit/api.hpp"
#include "smemkit/axis_list.hpp"
#include "smemkit/mode.hpp"
#include "smemkit/stream.hpp"
#include "smemkit/view.hpp"

namespace smemkit {

struct [[gnu::abi_tag("v2")]] MovingAverageOptions {
  /// One length per axis, or one for them all; each from 1 to 2^40, whatever the axis's extent.
  Dims window{};
  /// Empty means the last axes, one per entry of `window`.
  Dims axes{};
  /// One per axis, or one for them all; empty means 0. The window of element `i` starts at
  /// `i - window / 2 - origin` and must hold `i`.
  Dims origin{};
  Mode mode = Mode::kReflect;
  double cval = 0.0;
  /// One per axis, in place of `mode` and of `cval`.
  AxisList<Mode> modes{};
  AxisList<double> cvals{};
  /// The result's type; with another than the default, a window's sides are at most 2^20. For an
  /// integer type each axis's means are truncated and wrap, as in SciPy.
  std::optional<DType> dtype{};
};

/// Without a `dtype`, floats keep their type. Integers of 16 bits or fewer give float32, wider
/// ones float64.
SMEMKIT_API ArraySpec moving_average_result(const ArraySpec& in,
                                            const MovingAverageOptions& options);

/// `scipy.ndimage.uniform_filter`. Nothing is ever subtracted, so a NaN, an infinity or an outlier
/// affects only the windows that hold it.
SMEMKIT_API void moving_average(const View& in, const View& out,
                                const MovingAverageOptions& options, Stream stream = {});

}  // namespace smemkit
