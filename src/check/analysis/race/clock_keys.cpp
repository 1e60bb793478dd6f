#include "check/analysis/race/clock_keys.hpp"

#include "check/sim/executor.hpp"

namespace smemkit::analysis {
namespace {

constexpr uint32_t kKeysPerTrack = sim::kMaxWarps * sim::kWarpSize, kFirstThreadKey = 64;
constexpr uint32_t kFirstSpareKey = kFirstThreadKey + 3 * kKeysPerTrack, kKeysPerBlock = 8192;

}  // namespace

uint64_t block_key(uint32_t block) { return uint64_t{block} * kKeysPerBlock; }

uint64_t warp_key(WarpId warp) { return block_key(block_of(warp)) + 1 + index_of(warp); }

uint64_t thread_key(WarpId warp, uint32_t lane, Track track) {
  const uint32_t thread = index_of(warp) * sim::kWarpSize + lane;
  return block_key(block_of(warp)) +
         (kFirstThreadKey + static_cast<uint32_t>(track) * kKeysPerTrack + thread);
}

uint64_t spare_key(uint64_t block, uint32_t index) {
  if (kFirstSpareKey + index >= kKeysPerBlock)
    throw sim::Stop{sim::Stop::Reason::kLimit, sim::kNoSite,
                    "a block's copies use over 5000 mbarriers"};
  return block_key(block_of(warp_id(block, 0))) + kFirstSpareKey + index;
}

sim::LaneMask unknown_to(const Clock& clock, Reach reach, WarpId warp, sim::LaneMask lanes,
                         uint32_t time) {
  if (clock.empty() || lanes == 0) return lanes;
  if (time < clock.time(block_key(block_of(warp)), reach) ||
      time < clock.time(warp_key(warp), reach))
    return 0;
  for (const uint32_t lane : sim::Each(lanes))
    if (time < clock.time(thread_key(warp, lane), reach)) lanes &= ~sim::lane_bit(lane);
  return lanes;
}

}  // namespace smemkit::analysis
