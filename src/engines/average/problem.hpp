#pragma once

#include "engines/common/window.hpp"
#include "smemkit/moving_average.hpp"

namespace smemkit {

/// A valid call on non-empty views. A window may be far longer than its axis.
struct MovingAverageProblem {
  View in;
  View out;
  Window window;
};

void moving_average_cpu(const MovingAverageProblem& problem, Stream stream);
void moving_average_cuda(const MovingAverageProblem& problem, Stream stream);

}  // namespace smemkit
