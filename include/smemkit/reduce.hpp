#pragma once

#include <optional>

#include "smemkit/api.hpp"
#include "smemkit/stream.hpp"
#include "smemkit/view.hpp"

namespace smemkit {

enum class ReduceOp { kSum, kProd, kMin, kMax, kMean, kVar, kStd, kArgMin, kArgMax, kLogSumExp };

struct [[gnu::abi_tag("v2")]] ReduceOptions {
  /// Empty means every axis.
  Dims axes{};
  ReduceOp op = ReduceOp::kSum;
  /// Keeps the reduced axes in the output, with extent 1.
  bool keepdims = false;
  /// Leaves NaN out. Where nothing remains, min, max, mean, var and std give NaN, and an index is
  /// -1.
  bool skip_nan = false;
  /// Var and std divide by the count less this, which is 0 or more. Other ops need it to be 0.
  int64_t ddof = 0;
  /// The result's type, as for `scan`. An index needs a signed integer type that holds it.
  std::optional<DType> dtype{};
};

/// As in NumPy, sums and products of bools and integers are int64, or uint64 if unsigned, and
/// their mean, var, std and logsumexp are float64. An index is int64.
SMEMKIT_API ArraySpec reduce_result(const ArraySpec& in, const ReduceOptions& options = {});

/// `numpy.sum` and its kin. Min and max propagate NaN. An index is the first extreme's or NaN's,
/// flat over the reduced axes in row-major order. Those four ops refuse an empty axis, whose mean
/// is NaN.
SMEMKIT_API void reduce(const View& in, const View& out, const ReduceOptions& options = {},
                        Stream stream = {});

}  // namespace smemkit
