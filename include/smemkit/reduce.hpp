#pragma once

#include "smemkit/api.hpp"
#include "smemkit/stream.hpp"
#include "smemkit/view.hpp"

namespace smemkit {

enum class ReduceOp { kSum, kProd, kMin, kMax, kMean };

struct ReduceOptions {
  /// Empty means every axis.
  Dims axes{};
  ReduceOp op = ReduceOp::kSum;
  /// Keeps the reduced axes in the output, with extent 1.
  bool keepdims = false;
};

/// As in NumPy, sums and products of bools and integers are int64, or uint64 if unsigned, and
/// their mean is float64.
SMEMKIT_API ArraySpec reduce_result(const ArraySpec& in, const ReduceOptions& options = {});

/// `numpy.sum` and its kin. Min and max propagate NaN and refuse an empty axis, whose mean is NaN.
SMEMKIT_API void reduce(const View& in, const View& out, const ReduceOptions& options = {},
                        Stream stream = {});

}  // namespace smemkit
