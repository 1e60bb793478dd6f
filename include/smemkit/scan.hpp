#pragma once

#include <optional>

#include "smemkit/api.hpp"
#include "smemkit/stream.hpp"
#include "smemkit/view.hpp"

namespace smemkit {

enum class ScanOp { kSum, kProd, kMin, kMax, kLogSumExp };

struct [[gnu::abi_tag("v2")]] ScanOptions {
  int64_t axis = -1;
  ScanOp op = ScanOp::kSum;
  /// Leaves each element out of its own result, so that a line starts with the op's identity
  /// (for min and max, an infinity or the integer type's extreme).
  bool exclusive = false;
  /// Runs from the end of each line to its start.
  bool reverse = false;
  /// A NaN counts as the op's identity, as in `numpy.nancumsum`.
  bool skip_nan = false;
  /// The result's type, in place of NumPy's default. Floats need a float type. For integers, sums
  /// and products wrap to an integer type, and min and max need one that holds every element.
  std::optional<DType> dtype{};
};

/// As in NumPy, sums and products of bools and integers are int64, or uint64 if unsigned, and
/// their logsumexp is float64.
SMEMKIT_API ArraySpec scan_result(const ArraySpec& in, const ScanOptions& options = {});

/// `numpy.cumsum` and its kin along one axis. Min and max propagate NaN. `out` may be exactly `in`.
SMEMKIT_API void scan(const View& in, const View& out, const ScanOptions& options = {},
                      Stream stream = {});

}  // namespace smemkit
