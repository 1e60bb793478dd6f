#pragma once

#include <cmath>
#include <cstddef>
#include <functional>

#include "engines/neighbourhood/layout.hpp"

namespace smemkit {

/// A way to average along some axes, ready to launch.
struct AveragePass {
  double cost = HUGE_VAL;  ///< As `estimate_cost` counts it; infinite if the way is closed.
  std::size_t scratch_bytes = 0;
  std::function<void(void* scratch)> launch;
};

/// How many elements a window holds.
double window_size(const Filter& filter);

/// The cheapest way to average along all the filter's windowed axes at once.
AveragePass cheapest_pass(const Filter& filter, const Queue& queue);

}  // namespace smemkit
