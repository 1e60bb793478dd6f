#pragma once

#include <functional>

#include "ops/filter/layout.hpp"

namespace smemkit {

/// Runs a filter that reaches at most a few elements along the two fastest axes, on aligned arrays
/// of one type, with kernels whose radius is a constant. Returns false if the filter is another.
/// `weight_at(row, col)` gives a weight within the window; the results are divided by `divisor`.
bool try_plane_filter(const Filter& filter, const std::function<double(int64_t, int64_t)>& weight_at,
                      double divisor, Stream stream);

}  // namespace smemkit
