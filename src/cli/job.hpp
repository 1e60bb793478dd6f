#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "streaming/op.hpp"

namespace smemkit::cli {

using Views = std::vector<View>;

/// An op with its options bound, from .npy files to a .npy file or the screen.
struct Job {
  struct Input {
    /// The name of the positional argument that holds its path.
    std::string parameter;
    /// Stays on the CPU and keeps its type, whatever --device and --dtype say.
    bool is_weights = false;
  };

  streaming::Op op;
  std::vector<Input> inputs;
  /// How a sum rounds depends on the order of its terms, which follows the layout. So that a file
  /// in Fortran order gives the same bits, it is made row-major first, unless this is set.
  bool ignores_layout = false;
};

/// `parameters`, then -o, --device, --dtype and --memory-limit.
std::vector<Parameter> with_job_parameters(std::vector<Parameter> parameters);

/// Reads the inputs, runs the op on the chosen device, and writes or prints the result.
void run_job(const Arguments& arguments, const Job& job);

}  // namespace smemkit::cli
