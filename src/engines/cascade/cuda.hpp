#pragma once

#include <functional>
#include <span>

#include "engines/neighbourhood/layout.hpp"

namespace smemkit::cascade {

/// Queues one step of a stencil whose `weights` have these strides, or returns false if no strip,
/// pillar or allowed tile holds it. It first gives its cost, as the bytes that a copy moves in that
/// time, to `queue_if_cheaper`, which may queue the step in another way and return true.
bool try_stencil(const Filter& filter, std::span<const double> weights, const PerAxis& weight_steps,
                 bool may_use_tiles, const std::function<bool(double)>& queue_if_cheaper,
                 const Queue& queue);

}  // namespace smemkit::cascade
