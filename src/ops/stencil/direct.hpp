#pragma once

#include "ops/filter/layout.hpp"

namespace smemkit {

/// One step straight from global memory, for weights whose halo no box in shared memory can hold.
/// `weights` are on the device, in the working type, with strides `weight_steps`.
void correlate_directly(const Filter& filter, const void* weights, const PerAxis& weight_steps, Stream stream);

}  // namespace smemkit
