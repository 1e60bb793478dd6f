#pragma once

#include "ops/filter/layout.hpp"

namespace smemkit {

/// One step with no shared memory: every tap is a load through the cache. It wins where a box would
/// be mostly halo, as along very short axes, and takes weights whose halo no box can hold.
struct DirectPlan {
  /// Each thread computes several results along this axis; -1 for one result.
  int run_axis = -1;
  double cost;  ///< In the unit of `estimate_cost`.
};

DirectPlan plan_direct(const Filter& filter, int weight_count);

/// `weights` are on the device, in the working type, with strides `weight_steps`.
void correlate_directly(const Filter& filter, const DirectPlan& plan, const void* weights,
                        const PerAxis& weight_steps, Stream stream);

}  // namespace smemkit
