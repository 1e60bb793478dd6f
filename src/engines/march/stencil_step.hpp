#pragma once

#include "engines/neighbourhood/gpu_weights.hpp"
#include "engines/neighbourhood/layout.hpp"

namespace smemkit {

/// Queues one step of a stencil, by the kernel that suits it best.
void step_once(const Filter& filter, GpuWeights& weights, const Queue& queue);

}  // namespace smemkit
