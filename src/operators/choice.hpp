#pragma once

#include <cstdint>

#include "smemkit/dtype.hpp"

namespace smemkit::operators {

enum class Kind {
  kSum,
  kProduct,
  kMin,
  kMax,
  kMean,
  kVariance,
  kDeviation,
  kMinIndex,
  kMaxIndex,
  kLogSumExp,
  kAffine,
  kAdjustedEwma,
  kRecursiveEwma,
};

/// An operator and its settings, as an op names them to an engine. `table.hpp` makes the operator.
struct Choice {
  Kind kind;
  DType in;   ///< Of two inputs, the one that needs the wider working type.
  DType out;  ///< The result's type.
  bool skips_nan = false;
  double ddof = 0;
  double alpha = 0;
  int64_t min_count = 0;
};

}  // namespace smemkit::operators
