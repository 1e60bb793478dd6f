// What a clock's entries stand for: each block, warp and thread, and their background work.
#pragma once

#include <cstdint>

#include "check/analysis/race/clock.hpp"
#include "check/sim/lanes.hpp"

namespace smemkit::analysis {

inline constexpr uint32_t kTimeBits = 30;

// A warp's number in the grid.
using WarpId = uint32_t;
constexpr WarpId warp_id(uint64_t block, uint32_t warp) { return block * 32 + warp; }
constexpr uint32_t block_of(WarpId warp) { return warp / 32; }
constexpr uint32_t index_of(WarpId warp) { return warp % 32; }

// Of a thread, a clock knows three times: up to which it has run, up to which the bulk stores that
// it issued have read their source, and up to which they have written their destination.
enum class Track : uint8_t { kOwnAccesses, kBulkSources, kBulkDestinations };

uint64_t block_key(uint32_t block);
uint64_t warp_key(WarpId warp);
uint64_t thread_key(WarpId warp, uint32_t lane, Track track = Track::kOwnAccesses);
// A block's `index`th key for the phases of an mbarrier or the like.
uint64_t spare_key(uint64_t block, uint32_t index);

// The end of some background work. A clock has reached it if the key has at least this time.
struct Milestone {
  uint64_t key;
  uint32_t time;
};

// Of the bulk store that a lane issued at `time`.
inline Milestone end_of_bulk_store(WarpId warp, uint32_t lane, uint32_t time, Track track) {
  return {thread_key(warp, lane, track), time + 1};
}

// Those of `lanes` whose access at `time` the clock does not come after.
sim::LaneMask unknown_to(const Clock& clock, Reach reach, WarpId warp, sim::LaneMask lanes,
                         uint32_t time);

}  // namespace smemkit::analysis
