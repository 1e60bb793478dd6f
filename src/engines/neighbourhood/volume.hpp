#pragma once

#include "engines/neighbourhood/layout.hpp"

namespace smemkit {

/// Runs a filter that reaches one element along the three fastest axes, on aligned arrays of one
/// type. Returns false if the filter is another. The results are divided by `divisor`.
bool try_volume_filter(const Filter& filter, const WeightAt& weight_at, double divisor,
                       const Queue& queue);

}  // namespace smemkit
