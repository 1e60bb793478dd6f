#pragma once

#include "engines/cascade/problem.hpp"
#include "engines/neighbourhood/gpu_weights.hpp"

namespace smemkit::cascade {

/// Filters with a thread for each result, which reads its whole window through the cache. It is for
/// what no tile holds. No `weights` mean a whole box.
void filter_directly(const Filter& filter, const Rule& rule, GpuWeights* weights, Stream stream);

}  // namespace smemkit::cascade
