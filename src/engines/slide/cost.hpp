#pragma once

#include "engines/slide/plan.hpp"

namespace smemkit {

/// Roughly how long a plan takes, as the bytes that a device copy moves in that time. Infinite if
/// its tile does not fit in shared memory.
double estimate_cost(const SlidePlan& plan, const GpuLimits& limits);
double estimate_cost(const ColumnsPlan& plan, const SlideLayout& layout, const GpuLimits& limits);

}  // namespace smemkit
