#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "ops/bound_op.hpp"

namespace smemkit::cli {

using Views = std::vector<View>;

/// An op with its options bound, from .npy files to a .npy file or the screen.
struct Job {
  ops::BoundOp op;
  /// The names of the parameters that hold the inputs' paths.
  std::vector<std::string> inputs;
  /// The same for any last inputs that stay on the CPU and keep their type, whatever --device and
  /// --dtype say.
  std::vector<std::string> weights{};

  /// How a sum rounds depends on the order of its terms, which follows the layout. So that a file
  /// in Fortran order gives the same bits, it is made row-major first, unless the op is a map.
  [[nodiscard]] bool ignores_layout(const Views& arrays) const;
};

/// `parameters`, then -o, --device, --dtype and --memory-limit.
std::vector<Parameter> with_job_parameters(std::vector<Parameter> parameters);

/// Reads the inputs, runs the op on the chosen device, and writes or prints the result.
void run_job(const Arguments& arguments, const Job& job);

}  // namespace smemkit::cli
