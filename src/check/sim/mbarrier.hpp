// The operations on an mbarrier, for the instructions that name one.
#pragma once

#include <cstdint>
#include <optional>

#include "check/sim/block.hpp"

namespace smemkit::sim {

// Bytes of shared memory, in the caller's block or in another of its cluster.
struct SharedPlace {
  Block* owner;
  uint32_t offset;
};

// Empty, and reported, if the bytes leave their variable or are not aligned.
std::optional<SharedPlace> locate_shared(const Culprits& who, uint32_t address, uint32_t bytes,
                                         uint32_t alignment, AccessKind kind);

class MbarrierAccess {
 public:
  static void initialize(const Culprits& who, SharedPlace place, uint32_t arrivals);

  // Ends the launch, with a report, if no mbarrier was initialised there.
  MbarrierAccess(const Culprits& who, SharedPlace place);

  Mbarrier& state() const { return *state_; }
  void announce(PhaseStep step, const MemoryMode& mode = {}) const;
  // Changes what the phase waits for, and ends it if that is nothing. True if it has ended.
  bool add_pending(int32_t arrivals, int64_t bytes) const;

 private:
  Culprits who_;
  SharedPlace place_;
  Mbarrier* state_ = nullptr;
};

}  // namespace smemkit::sim
