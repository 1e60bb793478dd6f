// uninitialized, between launches: the undefined values that leave global memory, and those that
// never do.
#pragma once

#include <cstdint>
#include <set>
#include <string_view>

#include "check/analysis/host_site.hpp"
#include "check/diag/finding.hpp"
#include "check/sim/global_memory.hpp"

namespace smemkit::analysis {

// Each call gives the findings that are new.
class UndefinedResults {
 public:
  explicit UndefinedResults(sim::GlobalMemory& memory) : memory_(memory) {}

  struct Bytes {
    sim::Allocation& allocation;
    uint64_t offset;
    uint64_t count;
  };

  // To memory that the host can read.
  diag::Findings on_copy_to_host(const Bytes& bytes, HostSite site);
  // By a library that runs outside the simulator, and whose results count as defined.
  diag::Findings on_library_read(const Bytes& bytes, HostSite site);
  // The host gets managed and pinned memory, all of which counts as defined afterwards.
  diag::Findings on_host_wait();
  diag::Findings on_program_end();

 private:
  void report_stores(const Bytes& bytes, HostSite site, std::string_view label,
                     diag::Findings& findings);

  sim::GlobalMemory& memory_;
  std::set<HostSite> warned_;
};

}  // namespace smemkit::analysis
