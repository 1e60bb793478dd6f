// What each kernel cost, summed over its launches.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "check/diag/architecture.hpp"
#include "check/diag/launch.hpp"
#include "check/report/terminal_text.hpp"

namespace smemkit::report {

struct KernelSummary {
  const diag::Launch* largest = nullptr;  // the first launch with the most shared memory
  uint64_t launch_count = 0;
  bool same_shape = true;  // all launches have one grid and one block size
  diag::Counters counters;
};

// In order of first launch. The summaries point into `launches`.
std::vector<KernelSummary> summarize(std::span<const diag::Launch> launches);

std::string render(const KernelSummary& summary, const diag::Architecture& architecture,
                   Palette palette);

}  // namespace smemkit::report
