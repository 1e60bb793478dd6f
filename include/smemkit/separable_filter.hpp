#pragma once

#include <optional>
#include <vector>

#include "smemkit/api.hpp"
#include "smemkit/axis_list.hpp"
#include "smemkit/mode.hpp"
#include "smemkit/stream.hpp"
#include "smemkit/view.hpp"

namespace smemkit {

struct SeparableFilterOptions {
  /// One vector per axis, or one for them all; each of 1 to 2^20 weights.
  std::vector<std::vector<double>> weights{};
  /// In the order of filtering. Empty means every axis for one vector, and the last axes for more.
  Dims axes{};
  /// One per axis, or one for them all; empty means 0. Along an axis with `n` weights, the first
  /// meets element `i - n / 2 - origin`, and one of them must meet `i`.
  Dims origin{};
  Mode mode = Mode::kReflect;
  double cval = 0.0;
  /// One per axis, in place of `mode` and of `cval`.
  AxisList<Mode> modes{};
  AxisList<double> cvals{};
  /// The result's type. For an integer type each axis's sums are truncated and wrap, as in SciPy.
  std::optional<DType> dtype{};
};

/// Without a `dtype`, floats keep their type. Integers of 16 bits or fewer give float32, wider
/// ones float64.
SMEMKIT_API ArraySpec separable_filter_result(const ArraySpec& in,
                                              const SeparableFilterOptions& options);

/// `scipy.ndimage.correlate1d` along each axis in turn. A zero weight ignores its element.
SMEMKIT_API void separable_filter(const View& in, const View& out,
                                  const SeparableFilterOptions& options, Stream stream = {});

}  // namespace smemkit
