// Happens-before, as the threads of one block know it. The block keeps one time, which stamps each
// access and advances at each synchronisation. To know of a thread "up to" a time is to come after
// all its accesses with earlier stamps. Barriers and whole-warp syncs only move a floor; clocks
// exist only where a kernel orders threads more finely.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "check/analysis/race/clock_keys.hpp"
#include "check/sim/block.hpp"

namespace smemkit::analysis {

// One for the threads of the block, one for those of the cluster, and one for all.
template <class T>
using ByScope = std::array<T, 3>;

// What the writes to one synchronising location have released.
struct Published {
  ByScope<Clock> clocks;
  ByScope<uint32_t> audiences{};  // the block, the cluster's first block, and 0

  bool empty() const { return clocks.front().empty(); }
};

class Ordering {
 public:
  void start(const sim::Block& block);

  uint32_t now() const { return now_; }
  // Returns the new time.
  uint32_t tick();
  bool is_own(WarpId warp) const { return block_of(warp) == block_; }
  // The narrowest scope that covers both this block and a warp.
  sim::Scope distance_to(WarpId warp) const;

  // Whether barriers alone put all that `other` did at `time` before what `warp` does at `present`.
  bool precedes_warp(WarpId other, uint32_t time, WarpId warp, uint32_t present) const {
    if (!is_own(other)) return false;
    const uint32_t warp_floor = other == warp ? warps_[index_of(warp)].floor : 0;
    return time < floor_ || (time < warp_floor && warp_floor <= present);
  }
  // Those of `other_lanes` whose access at `time` does not come before what a lane does now.
  sim::LaneMask unordered_lanes(WarpId other, sim::LaneMask other_lanes, uint32_t time, WarpId warp,
                                uint32_t lane, Reach reach) const;
  // Those of `lanes` that do not come after a milestone.
  sim::LaneMask lanes_before(Milestone milestone, Reach reach, uint32_t warp,
                             sim::LaneMask lanes) const;

  void sync_block();
  void sync_warp(uint32_t warp, sim::LaneMask lanes, bool is_whole_warp);
  void arrive(uint32_t warp, uint32_t barrier);
  void release(uint32_t barrier, uint32_t waiting_warps);

  // All that some lanes have done or come after, up to now.
  Clock knowledge(uint32_t warp, sim::LaneMask lanes);
  void acquire(uint32_t warp, sim::LaneMask lanes, const Clock& clock);

  // Operations that have an order and a scope (releases.cpp).
  void fence(uint32_t warp, sim::LaneMask lanes, const sim::MemoryMode& mode);
  // An atomic, relaxed, acquire or release access, by the lanes that name one location.
  void exchange(uint32_t warp, sim::LaneMask lanes, const sim::MemoryMode& mode,
                Published& location);
  // What an arrival at a polled barrier gives to threads at a distance, and how a wait takes it.
  Clock send(uint32_t warp, sim::LaneMask lanes, const sim::MemoryMode& mode, sim::Scope distance);
  void receive(uint32_t warp, sim::LaneMask lanes, const sim::MemoryMode& mode, sim::Scope distance,
               const Clock& sent);

 private:
  // What lanes knew at a fence. Their own entries are added when that is published.
  struct Snapshot {
    Clock others;
    uint32_t own_time = 0;  // 0 once they are added

    bool is_copy_of(const Snapshot& other) const {
      return own_time == other.own_time && others.is_copy_of(other.others);
    }
  };
  // Lanes of a warp that know the same, as all do until they synchronise in different ways.
  struct Cohort {
    sim::LaneMask lanes = 0;
    Clock acquired;
    ByScope<Clock> observed;  // by relaxed reads, and acquired by the next fence
    ByScope<Snapshot> at_fence;

    bool is_copy_of(const Cohort& other) const;
  };
  struct Warp {
    uint32_t floor = 0;
    std::vector<sim::Row> knows;  // [a][b]: lane a knows of lane b up to this time; may be empty
    std::vector<Cohort> cohorts;  // a lane that is in none knows only what its block does
  };
  struct Barrier {
    Clock known;
    ByScope<Clock> fenced;
  };

  // Calls visit(cohort) for cohorts that hold just these lanes, which it makes if need be.
  template <class Visit>
  void for_each_cohort(uint32_t warp, sim::LaneMask lanes, Visit visit) {
    split_cohorts(warps_[warp], lanes);
    for (Cohort& cohort : warps_[warp].cohorts)
      if ((cohort.lanes & lanes) != 0) visit(cohort);
  }
  static void split_cohorts(Warp& warp, sim::LaneMask lanes);
  static void merge_cohorts(Warp& warp);
  static Clock all_acquired(const Warp& warp, sim::LaneMask lanes);
  Clock common_knowledge(uint32_t warp);
  void add_peers_known_to(Clock& clock, uint32_t warp, sim::LaneMask lanes) const;
  void add_lanes(Clock& clock, uint32_t warp, sim::LaneMask lanes, uint32_t time) const;

  // releases.cpp
  size_t level_of(sim::Scope scope) const;
  sim::Each levels_within(sim::Scope scope) const;
  void complete_snapshots(uint32_t warp, Cohort& cohort) const;
  ByScope<Clock> add_fenced(ByScope<Clock> fenced, uint32_t warp, sim::LaneMask lanes);
  void share_fenced(const ByScope<Clock>& fenced, uint32_t warp, sim::LaneMask lanes);
  void read(uint32_t warp, sim::LaneMask lanes, const sim::MemoryMode& mode,
            const Published& location);

  uint32_t block_ = 0;
  std::vector<uint32_t> cluster_;  // its blocks
  ByScope<uint32_t> audiences_{};
  uint32_t now_ = 0;
  uint32_t floor_ = 0;
  Clock acquired_;  // by the whole block
  // PTX wants the fence in the thread that raises a flag. It does as well in each writer, if a
  // barrier lies between, so threads that meet hand each other what they have fenced.
  ByScope<Clock> fenced_;
  bool has_snapshots_ = false;  // in any cohort
  std::vector<Warp> warps_;
  std::array<Barrier, sim::kBarrierCount> barriers_;
};

}  // namespace smemkit::analysis
