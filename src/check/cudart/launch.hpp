// A kernel launch, from any of the calls that make one.
#pragma once

#include <optional>

#include "check/cudart/runtime.hpp"

namespace smemkit::cudart {

struct Configuration {
  dim3 grid, block;
  size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
  bool is_cooperative = false;
  std::optional<diag::Dim3> cluster;
};

Configuration configuration_of(const cudaLaunchConfig_t& config);

// The arguments are copied at once.
Work launch_work(Runtime& state, const void* function, const Configuration& configuration,
                 void** arguments);

}  // namespace smemkit::cudart
