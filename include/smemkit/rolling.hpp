#pragma once

#include <optional>

#include "smemkit/api.hpp"
#include "smemkit/stream.hpp"
#include "smemkit/view.hpp"

namespace smemkit {

enum class RollingOp { kSum, kMean, kVar, kStd, kMin, kMax, kCount, kMedian };

struct RollingOptions {
  /// From 1 to 2^40, whatever the axis's extent. A median's window or axis is at most 2^20.
  int64_t window = 0;
  RollingOp op = RollingOp::kMean;
  int64_t axis = -1;
  /// The result is NaN where the window holds fewer values than this: from 0 to `window`, which is
  /// the default. For `kCount` it is positions within the axis that count.
  std::optional<int64_t> min_count{};
  /// The window of element `i` starts at `i - window / 2`, where otherwise it ends at `i`.
  bool center = false;
  /// Var and std divide by the count less this, which is 0 or more.
  int64_t ddof = 1;
};

/// Floats keep their type. Integers of 16 bits or fewer give float32, wider ones float64.
SMEMKIT_API ArraySpec rolling_result(const ArraySpec& in, const RollingOptions& options);

/// pandas' `rolling`, which skips NaN; an infinity is a value. Nothing is ever subtracted, so an
/// outlier affects only the windows that hold it.
SMEMKIT_API void rolling(const View& in, const View& out, const RollingOptions& options,
                         Stream stream = {});

}  // namespace smemkit
