#pragma once

#include "smemkit/add.hpp"

namespace smemkit {

/// A valid call: three non-empty views of one type and shape. `out` may be exactly an input.
struct AddProblem {
  View a;
  View b;
  View out;
};

void add_cpu(const AddProblem& problem, Stream stream);

}  // namespace smemkit
