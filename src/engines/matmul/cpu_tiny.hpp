#pragma once

#include "engines/common/axes.hpp"
#include "engines/matmul/problem.hpp"

namespace smemkit::cpu {

/// The axes of a, b and out, which are arrays 0, 1 and 2.
struct ProductAxes {
  Axes batch;
  Axis m;
  Axis n;
  Axis k;

  [[nodiscard]] double multiply_adds() const {
    return static_cast<double>(m.extent * n.extent) * static_cast<double>(k.extent);
  }
};

/// Whether one product takes plain loops less time than a call of the BLAS. True if k is 0.
bool is_tiny(const ProductAxes& axes);

void multiply_tiny(const MatmulProblem& problem, const ProductAxes& axes);

}  // namespace smemkit::cpu
