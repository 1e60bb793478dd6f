#pragma once

#include <optional>

#include "smemkit/api.hpp"
#include "smemkit/stream.hpp"
#include "smemkit/view.hpp"

namespace smemkit {

/// Exactly one of `alpha`, `span` and `halflife` gives the rate.
struct EwmaOptions {
  int64_t axis = -1;
  /// Weights fade by 1 - alpha at each step; above 0, and at most 1.
  std::optional<double> alpha{};
  /// alpha = 2 / (span + 1); at least 1.
  std::optional<double> span{};
  /// Weights halve in this many steps; above 0.
  std::optional<double> halflife{};
  /// Divides by the sum of the weights. Otherwise y[t] = (1 - alpha) y[t-1] + alpha x[t].
  bool adjust = true;
  /// The result is NaN until this many values, and at least one, have come; below 2^31.
  int64_t min_count = 1;
};

/// Floats keep their type. Integers of 16 bits or fewer give float32, wider ones float64.
SMEMKIT_API ArraySpec ewma_result(const ArraySpec& in, const EwmaOptions& options);

/// pandas' `ewm(...).mean()`: at a NaN the mean keeps its value, and older weights go on fading. An
/// infinity is a value. `out` may be exactly `in`.
SMEMKIT_API void ewma(const View& in, const View& out, const EwmaOptions& options,
                      Stream stream = {});

}  // namespace smemkit
