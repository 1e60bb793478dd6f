#pragma once

#include "smemkit/matmul.hpp"

namespace smemkit {

/// A valid call: (batch..., m, k) x (batch..., k, n) gives a non-empty (batch..., m, n). All three
/// have the same batch extents, with stride 0 where an operand is broadcast; k may be 0.
struct MatmulProblem {
  View a;
  View b;
  View out;
  MatmulOptions options;
};

void matmul_cpu(const MatmulProblem& problem, Stream stream);
void matmul_cuda(const MatmulProblem& problem, Stream stream);

}  // namespace smemkit
