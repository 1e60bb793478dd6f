#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "smemkit/api.hpp"
#include "smemkit/axis_list.hpp"
#include "smemkit/mode.hpp"
#include "smemkit/stream.hpp"
#include "smemkit/view.hpp"

namespace smemkit {

/// The median of an even number of elements is the greater of the middle two, as in SciPy.
enum class RankOp { kMedian, kMin, kMax };

struct RankFilterOptions {
  /// The window's length: one per axis, or one for them all. It holds at most 2^20 elements, but
  /// for the min or max of a whole box, each of whose sides may be that long.
  Dims size{};
  RankOp op = RankOp::kMedian;
  /// In place of `op`: 0 is the least element, and -1 the greatest.
  std::optional<int64_t> rank{};
  /// Which of the window's elements count, in row-major order; empty means all. `size` is then its
  /// shape, with one length per axis.
  std::vector<uint8_t> footprint{};
  /// For a min or a max: what to add to each element first, laid out as a footprint. Sums are
  /// formed in float64. As in SciPy, all but a window's first are then of the array's type. For
  /// integers, -inf leaves an element out of a max, and inf out of a min.
  std::vector<double> heights{};
  /// Empty means every axis for one `size` with no footprint or heights, and else the last axes.
  Dims axes{};
  /// One per axis, or one for them all; empty means 0. The window of element `i` starts at
  /// `i - size / 2 - origin` and must hold `i`.
  Dims origin{};
  /// How many times to filter, from 1 on; the mode applies afresh each time.
  int64_t steps = 1;
  Mode mode = Mode::kReflect;
  /// For integers it is truncated, and then limited to their range.
  double cval = 0.0;
  /// One per axis, in place of `mode` and of `cval`.
  AxisList<Mode> modes{};
  AxisList<double> cvals{};
};

/// The input's own type and shape.
SMEMKIT_API ArraySpec rank_filter_result(const ArraySpec& in, const RankFilterOptions& options);

/// `scipy.ndimage.rank_filter`: the element of a given rank in the window around each one. A NaN in
/// the window gives NaN.
SMEMKIT_API void rank_filter(const View& in, const View& out, const RankFilterOptions& options,
                             Stream stream = {});

}  // namespace smemkit
