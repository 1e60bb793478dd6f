// Keeps the work that the user chose to skip from causing false alarms. Memory that it might have
// written is stale: it counts as written, but its values may be wrong. That only matters where
// such a value decides a branch or an address, so a launch that has read stale memory and shows
// faults is run again, up to the first such decision.
#pragma once

#include <set>

#include "check/analysis/analysis.hpp"

namespace smemkit::analysis {

// Notes which allocations a launch reads and writes, and stops it where stale data steers it.
std::unique_ptr<Analysis> make_stale_data_watch(const Context& context);

bool comes_from_stale_memory(const sim::Origin& origin, const sim::GlobalMemory& memory);

void mark_stale(sim::Allocation& allocation);

// For a launch that is not run whole: makes stale all that its arguments and the device's
// variables lead to, but for the allocations that a part of it has only read.
void mark_reachable_stale(const sim::Launch& launch, const Footprints& seen = {});

// While it lives, the simulator follows values from the stale ones of `allocations` as undefined.
class StaleAsUndefined {
 public:
  explicit StaleAsUndefined(const std::set<sim::Allocation*>& allocations);
  ~StaleAsUndefined();
  StaleAsUndefined(const StaleAsUndefined&) = delete;
  StaleAsUndefined& operator=(const StaleAsUndefined&) = delete;

 private:
  std::vector<sim::Allocation*> stale_;
};

}  // namespace smemkit::analysis
