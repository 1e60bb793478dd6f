// race, outside a single launch: between streams, across an early launch, and with the host. Work
// is compared with the earlier work that nothing orders it after, byte by byte.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "check/analysis/streams/trail.hpp"

namespace smemkit::analysis::streams {

// Its references last only while it is reported.
struct Race {
  enum class Cause : uint8_t {
    kNoWait,
    kEarlyLaunch,    // the later kernel had not waited for its prerequisites
    kReadOnlyLoad,   // it had, but such a load may be moved before the wait
    kVolatileWrites  // harmless if the values agree
  };

  const Access& later;
  const Access& earlier;
  const OffsetSet& bytes;
  Cause cause;
};

using Allocations = std::set<const sim::Allocation*>;

class StreamRaces {
 public:
  explicit StreamRaces(std::function<void(const Race&)> report) : report_(std::move(report)) {}

  // For work that has just run. The work of one timeline comes in order.
  void add(Work work, std::vector<Touch> touches);

  // The host's own access is ordered only after the work that it has waited for. If it reads a
  // flag, this returns the work that it thereby knows to have ended.
  StreamClock check_host(const Access& access);

  // The host has waited for all of `clock`. Returns the allocations that have less pending now.
  Allocations retire(const StreamClock& clock);
  void forget(const sim::Allocation& allocation) { trails_.erase(&allocation); }

  // Calls visit(touch) for all that pending work does to an allocation.
  template <class Visit>
  void for_each_pending(const sim::Allocation& allocation, Visit visit) const {
    const auto found = trails_.find(&allocation);
    if (found == trails_.end()) return;
    for (const auto& [timeline, trail] : found->second)
      for (const Access& access : trail.accesses()) visit(access.touch);
  }

 private:
  struct Use {
    uint64_t count;
    const sim::Allocation* allocation;  // which may be gone
  };
  // A timeline with pending work.
  struct Timeline {
    std::deque<Use> uses;
    // Its last launch, and the work that has surely ended when an early launch follows that one.
    uint64_t last_launch = 0;
    uint64_t ended_at_trigger = 0;
  };
  // From `since` on, a timeline comes after `clock`, for it has read a flag that other work raised.
  struct Handover {
    Tick since;
    StreamClock clock;
  };

  template <class Visit>
  void for_each_conflict(const Touch& touch, const StreamClock& after, Visit visit);
  StreamClock with_handovers(StreamClock clock) const;
  void take_handovers(const std::vector<Access>& accesses, StreamClock& after);
  void check_early_launch(const Access& access, uint64_t ended);

  std::function<void(const Race&)> report_;
  std::map<const sim::Allocation*, std::map<uint32_t, Trail>> trails_;
  std::map<uint32_t, Timeline> timelines_;
  std::map<uint32_t, Handover> handovers_;  // by timeline
};

}  // namespace smemkit::analysis::streams
