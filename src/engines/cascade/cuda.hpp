#pragma once

#include <span>

#include "engines/neighbourhood/layout.hpp"

namespace smemkit::cascade {

/// Queues one step of a stencil whose `weights` have these strides, unless no tile holds it.
bool try_stencil(const Filter& filter, std::span<const double> weights, const PerAxis& weight_steps,
                 const Queue& queue);

}  // namespace smemkit::cascade
