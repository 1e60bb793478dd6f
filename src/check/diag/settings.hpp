// What the driver tells the runtime inside the checked process, through its environment.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "check/diag/architecture.hpp"
#include "check/diag/launch.hpp"

namespace smemkit::diag {

struct Settings {
  std::string findings_path;  // empty when the runtime was loaded without the driver
  const Architecture* architecture = find_architecture("sm_90");  // never null
  unsigned jobs = 0;                                              // 0: one per core
  bool trace = false;
  Dim3 trace_block = {0, 0, 0};
  uint64_t max_instructions = 0;     // per launch, summed over threads; 0: no limit
  uint64_t sample_blocks = 0;        // per launch; 0: all
  uint64_t max_launches = 0;         // per process; 0: all
  std::string kernel_pattern;        // empty: every kernel
  bool leaks = false;                // report memory that is never freed
  std::optional<uint64_t> schedule;  // the seed of another order of blocks and warps
  std::string ptxas_path;  // for kernels that come without machine code; empty if there is none

  bool may_skip_work() const {
    return sample_blocks != 0 || max_launches != 0 || !kernel_pattern.empty();
  }

  // "NAME=value" entries, one for every setting.
  std::vector<std::string> to_environment() const;

  // A variable that is not set leaves its default. Throws std::invalid_argument for a bad value.
  static Settings from_environment();
};

}  // namespace smemkit::diag
