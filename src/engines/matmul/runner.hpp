#pragma once

#include "engines/matmul/plan.hpp"

namespace smemkit::gemm {

/// Of the current GPU, which is `device`. Cached.
SMEMKIT_API const Target& target_of(Device device);

/// Queues the passes of a plan for `problem`. Peeled parts get plans of their own.
SMEMKIT_API void run_plan(const MatmulProblem& problem, const Product& product, const Plan& plan,
                          const Target& target, Stream stream);

}  // namespace smemkit::gemm
