// Which launches the user chose to run, and how stale data passes through the host.
#pragma once

#include <cstdint>
#include <string>

#include "check/diag/finding.hpp"
#include "check/diag/kernel_filter.hpp"
#include "check/sim/executor.hpp"

namespace smemkit::device {

struct Device;

class Narrowing {
 public:
  explicit Narrowing(Device& device) : device_(device) {}

  // Reports what of the launch is left out. False if that is all of it.
  bool admit(const sim::Launch& launch);

  // Whether the host has had the chance to read what skipped work should have written.
  bool host_may_know_stale_data() const;

  // For the findings of a launch that the host set up after it read stale data. Those that a wrong
  // size would explain are withheld, and listed, if that data could be a size. The others get a
  // note.
  diag::Findings discount_stale_host(const diag::Findings& findings);

  // Null stands for ordinary host memory.
  void carry_staleness(sim::Allocation* to, const sim::Allocation* from, uint64_t bytes);

 private:
  // Empty if the launch is to run.
  std::string reason_to_skip(const sim::Program& program);

  Device& device_;
  diag::KernelFilter kernel_filter_;
  uint64_t admitted_launches_ = 0;
  bool has_downloaded_stale_data_ = false;
  bool has_downloaded_stale_count_ = false;
};

}  // namespace smemkit::device
