#pragma once

#include "engines/neighbourhood/layout.hpp"

namespace smemkit {

/// Runs a filter that reaches at most a few elements along the two fastest axes, on aligned arrays
/// of one type, with kernels whose radius is a constant. Returns false if the filter is another.
/// The results are divided by `divisor`.
bool try_plane_filter(const Filter& filter, const WeightAt& weight_at, double divisor,
                      Stream stream);

}  // namespace smemkit
