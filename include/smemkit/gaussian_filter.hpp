#pragma once

#include <optional>

#include "smemkit/api.hpp"
#include "smemkit/axis_list.hpp"
#include "smemkit/mode.hpp"
#include "smemkit/stream.hpp"
#include "smemkit/view.hpp"

namespace smemkit {

struct GaussianFilterOptions {
  /// The standard deviation: one per axis, or one for them all. 0 leaves its axis as it is.
  AxisList<double> sigma{};
  /// Empty means every axis for one `sigma`, and the last axes for more.
  Dims axes{};
  /// Of the derivative, from 0 to 32: one per axis, or one for them all; empty means 0.
  Dims order{};
  /// The weights end at this many standard deviations.
  double truncate = 4.0;
  /// In place of `truncate`: one per axis, or one for them all; each below 2^19.
  Dims radius{};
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
SMEMKIT_API ArraySpec gaussian_filter_result(const ArraySpec& in,
                                             const GaussianFilterOptions& options);

/// `scipy.ndimage.gaussian_filter`.
SMEMKIT_API void gaussian_filter(const View& in, const View& out,
                                 const GaussianFilterOptions& options, Stream stream = {});

}  // namespace smemkit
