#pragma once

#include "smemkit/reduce.hpp"

namespace smemkit {

/// A valid call. `out` is not empty and has `in`'s rank, with extent 1 along the reduced axes.
/// `in` may be empty, unless the op is min or max.
struct ReduceProblem {
  View in;
  View out;
  ReduceOp op;
};

void reduce_cpu(const ReduceProblem& problem, Stream stream);
void reduce_cuda(const ReduceProblem& problem, Stream stream);

}  // namespace smemkit
