// A used atomic needs no fence after it, by allowance. Where a program does state one after taking
// a lock, it is held to that: each taker's fence must cover the others. The accesses under the lock
// would show the fault only if the careless thread happened to come second.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

#include "check/analysis/narrator.hpp"
#include "check/analysis/race/ordering.hpp"

namespace smemkit::analysis {

struct LockTaker {
  sim::Site site;
  WarpId warp;
  uint32_t lane;
  sim::Scope fence;
  uint32_t free_value;  // the constant that it waits for
};

struct UnfencedLock {
  LockTaker careless;
  LockTaker other;
};

class Locks {
 public:
  // `ordering` is that of the taker's block.
  std::optional<UnfencedLock> take(uint64_t address, const LockTaker& taker,
                                   const Ordering& ordering);

 private:
  // The first takers with the narrowest and the widest fence.
  struct Takers {
    LockTaker narrowest;
    LockTaker widest;
  };
  std::unordered_map<uint64_t, Takers> takers_;
};

diag::Finding describe_unfenced_lock(const UnfencedLock& lock, sim::Space space, uint64_t address,
                                     const Narrator& narrator);

}  // namespace smemkit::analysis
