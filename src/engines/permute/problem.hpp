#pragma once

#include "smemkit/transpose.hpp"

namespace smemkit {

/// A copy between non-empty views of one type and shape: the permutation is in their strides.
struct TransposeProblem {
  View in;
  View out;
};

void transpose_cpu(const TransposeProblem& problem, Stream stream);
void transpose_cuda(const TransposeProblem& problem, Stream stream);

}  // namespace smemkit
