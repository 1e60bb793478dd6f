#pragma once

#include <optional>

#include "engines/neighbourhood/box_tiling.hpp"

namespace smemkit {

/// Sums the filter's windows in one box, with a pass per axis, and divides them by `divisor`.
/// Nothing if the windows are too long or too many.
std::optional<BoxPlan> plan_moving_sums(const Filter& filter, double divisor, Device device);

}  // namespace smemkit
