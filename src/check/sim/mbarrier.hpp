// The operations on an mbarrier, for the instructions that name one.
#pragma once

#include <cstdint>

#include "check/sim/shared_place.hpp"

namespace smemkit::sim {

// Ends the launch, with a report, if a generic address can hold no mbarrier.
SharedPlace locate_mbarrier(const Culprits& who, uint64_t address);

class MbarrierAccess {
 public:
  static void initialize(const Culprits& who, SharedPlace place, uint32_t arrivals);

  // Ends the launch, with a report, if there is no valid mbarrier.
  MbarrierAccess(const Culprits& who, SharedPlace place);

  Mbarrier& state() const { return *state_; }
  void announce(PhaseStep step, const MemoryMode& mode = {}) const;
  void invalidate() const;
  // Reports `arrivals`, which are about to be made at once, if the phase has no room for them.
  void check_arrivals(int64_t arrivals) const;
  // Changes what the phase waits for, and ends it if that is nothing. True if it has ended.
  bool add_pending(int32_t arrivals, int64_t bytes) const;

 private:
  Culprits who_;
  SharedPlace place_;
  Mbarrier* state_ = nullptr;
};

}  // namespace smemkit::sim
