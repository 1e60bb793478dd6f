#pragma once

#include "engines/neighbourhood/stencil_problem.hpp"

namespace smemkit::cascade {

/// Runs a stencil on the CPU in tiles, unless it is quicker row by row. The tiles are on the stack.
bool try_stencil_on_cpu(const StencilProblem& problem, Stream stream);

}  // namespace smemkit::cascade
