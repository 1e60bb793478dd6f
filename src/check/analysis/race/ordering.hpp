// Happens-before, as the threads of one block know it. The block keeps one time, which stamps each
// access and advances at each synchronisation. To know of a thread "up to" a time is to come after
// all its accesses with earlier stamps. Barriers and whole-warp syncs only move a floor; clocks
// exist only where a kernel orders threads more finely.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "check/analysis/race/clock.hpp"
#include "check/sim/block.hpp"

namespace smemkit::analysis {

inline constexpr uint32_t kTimeBits = 30;

// A warp's number in the grid.
using WarpId = uint32_t;
constexpr WarpId warp_id(uint64_t block, uint32_t warp) { return block * 32 + warp; }
constexpr uint32_t block_of(WarpId warp) { return warp / 32; }
constexpr uint32_t index_of(WarpId warp) { return warp % 32; }

// A clock's entry that stands for no thread, but counts the phases of an mbarrier or the like.
struct Milestone {
  uint64_t key;
  uint32_t time;
};
// A block's `index`th key for milestones.
uint64_t spare_key(uint64_t block, uint32_t index);

// Those of `lanes` whose access at `time` the clock does not come after.
sim::LaneMask unknown_to(const Clock& clock, WarpId warp, sim::LaneMask lanes, uint32_t time);

// What the writes to one synchronising location have released.
struct Published {
  Clock to_device;
  Clock to_block;
  uint32_t block = 0;
};

class Ordering {
 public:
  void start(uint64_t block, uint32_t warps);

  uint32_t now() const { return now_; }
  bool is_own(WarpId warp) const { return block_of(warp) == block_; }

  // Whether barriers alone put all that `other` did at `time` before what `warp` does at `present`.
  bool precedes_warp(WarpId other, uint32_t time, WarpId warp, uint32_t present) const {
    if (!is_own(other)) return false;
    const uint32_t warp_floor = other == warp ? warps_[index_of(warp)].floor : 0;
    return time < floor_ || (time < warp_floor && warp_floor <= present);
  }
  // Those of `other_lanes` whose access at `time` does not come before what a lane does now.
  sim::LaneMask unordered_lanes(WarpId other, sim::LaneMask other_lanes, uint32_t time, WarpId warp,
                                uint32_t lane) const;

  void sync_block();
  void sync_warp(uint32_t warp, sim::LaneMask lanes, bool is_whole_warp);
  void arrive(uint32_t warp, uint32_t barrier);
  void release(uint32_t barrier, uint32_t waiting_warps);
  void fence(uint32_t warp, sim::LaneMask lanes, sim::Scope scope);
  // One lane's atomic, relaxed, acquire or release access.
  void exchange(uint32_t warp, uint32_t lane, const sim::MemoryMode& mode, Published& location);

  // All that some lanes have done or come after, up to now.
  Clock knowledge(uint32_t warp, sim::LaneMask lanes);
  void acquire(uint32_t warp, sim::LaneMask lanes, const Clock& clock);
  // Those of `lanes` that do not come after a milestone.
  sim::LaneMask lanes_before(Milestone milestone, uint32_t warp, sim::LaneMask lanes) const;

 private:
  // What a lane knew at a fence. Its own entry is added when that is published.
  struct Snapshot {
    Clock others;
    uint32_t own_time = 0;
  };
  struct Lane {
    Clock acquired;
    Clock observed_in_block;  // by relaxed reads, and acquired by the next fence
    Clock observed_on_device;
    Snapshot at_fence;
    Snapshot at_device_fence;
  };
  struct Warp {
    uint32_t floor = 0;
    std::vector<sim::Row> knows;  // [a][b]: lane a knows of lane b up to this time; may be empty
    std::vector<Lane> lanes;      // may be empty
  };

  uint32_t tick();
  Lane& lane_state(uint32_t warp, uint32_t lane);
  Clock common_knowledge(uint32_t warp);
  Clock lane_knowledge(Clock common, uint32_t warp, uint32_t lane);
  Clock publish(Snapshot& snapshot, uint32_t warp, uint32_t lane) const;
  static Clock all_acquired(const Warp& warp, sim::LaneMask lanes);

  uint32_t block_ = 0;
  uint32_t now_ = 0;
  uint32_t floor_ = 0;
  Clock acquired_;  // by the whole block
  std::vector<Warp> warps_;
  std::array<Clock, sim::kBarrierCount> barriers_;
};

}  // namespace smemkit::analysis
