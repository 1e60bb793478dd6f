#pragma once

#include "engines/neighbourhood/layout.hpp"

namespace smemkit {

/// One step with a thread per result, for weights whose halo no box can hold. `weights` are on the
/// device, in the working type, with strides `weight_steps`.
void correlate_directly(const Filter& filter, const void* weights, const PerAxis& weight_steps,
                        Stream stream);

}  // namespace smemkit
