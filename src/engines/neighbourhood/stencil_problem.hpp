#pragma once

#include <optional>
#include <vector>

#include "engines/common/window.hpp"
#include "smemkit/stencil.hpp"

namespace smemkit {

/// A valid call on non-empty views, of one step or more.
struct StencilProblem {
  View in;
  View out;
  /// Of shape `window.extents`, on the CPU or on `in`'s device, with any strides and real type.
  View weights;
  Window window;
  int64_t steps;
  /// Of the shape and type of `out`.
  std::optional<View> source;
};

/// The values of weights that are on the CPU, in row-major order.
std::vector<double> read_weights(const View& weights);

void stencil_cpu(const StencilProblem& problem, Stream stream);
void stencil_cuda(const StencilProblem& problem, Stream stream);

}  // namespace smemkit
