#include "check/analysis/race/ordering.hpp"

#include <algorithm>
#include <utility>

#include "check/sim/executor.hpp"

namespace smemkit::analysis {
namespace {

using sim::Each;
using sim::kWarpSize;
using sim::LaneMask;

// A clock has an entry for each thread, each warp and each block; a block's other keys are spare.
constexpr uint32_t kKeysPerBlock = 4096, kFirstSpareKey = 64 + 1024;
uint64_t block_key(uint32_t block) { return uint64_t{block} * kKeysPerBlock; }
uint64_t warp_key(WarpId warp) { return block_key(block_of(warp)) + 1 + index_of(warp); }
uint64_t thread_key(WarpId warp, uint32_t lane) {
  return block_key(block_of(warp)) + 64 + index_of(warp) * kWarpSize + lane;
}

}  // namespace

uint64_t spare_key(uint64_t block, uint32_t index) {
  if (kFirstSpareKey + index >= kKeysPerBlock)
    throw sim::Stop{sim::Stop::Reason::kLimit, sim::kNoSite,
                    "a block's copies use over 3000 mbarriers and threads"};
  return block_key(block_of(warp_id(block, 0))) + kFirstSpareKey + index;
}

LaneMask unknown_to(const Clock& clock, WarpId warp, LaneMask lanes, uint32_t time) {
  if (clock.empty() || lanes == 0) return lanes;
  if (time < clock.time(block_key(block_of(warp))) || time < clock.time(warp_key(warp))) return 0;
  for (const uint32_t lane : Each(lanes))
    if (time < clock.time(thread_key(warp, lane))) lanes &= ~sim::lane_bit(lane);
  return lanes;
}

void Ordering::start(uint64_t block, uint32_t warps) {
  block_ = block_of(warp_id(block, 0));
  now_ = floor_ = 0;
  acquired_ = {};
  barriers_ = {};
  warps_.resize(warps);
  for (Warp& warp : warps_) {
    warp.floor = 0;
    warp.knows.clear();
    warp.lanes.clear();
  }
}

uint32_t Ordering::tick() {
  if (++now_ >> kTimeBits != 0)
    throw sim::Stop{sim::Stop::Reason::kLimit, sim::kNoSite, "a block synchronised 2^30 times"};
  return now_;
}

Ordering::Lane& Ordering::lane_state(uint32_t warp, uint32_t lane) {
  warps_[warp].lanes.resize(kWarpSize);
  return warps_[warp].lanes[lane];
}

LaneMask Ordering::unordered_lanes(WarpId other, LaneMask other_lanes, uint32_t time, WarpId warp,
                                   uint32_t lane) const {
  const Warp& state = warps_[index_of(warp)];
  if (other == warp) {
    other_lanes &= ~sim::lane_bit(lane);
    for (const uint32_t peer : Each(state.knows.empty() ? 0 : other_lanes))
      if (time < state.knows[lane][peer]) other_lanes &= ~sim::lane_bit(peer);
  }
  other_lanes = unknown_to(acquired_, other, other_lanes, time);
  return state.lanes.empty() ? other_lanes
                             : unknown_to(state.lanes[lane].acquired, other, other_lanes, time);
}

Clock Ordering::all_acquired(const Warp& warp, LaneMask lanes) {
  Clock all;
  for (const uint32_t lane : Each(warp.lanes.empty() ? 0 : lanes))
    all.join(warp.lanes[lane].acquired);
  return all;
}

void Ordering::sync_block() {
  floor_ = tick();
  for (Warp& warp : warps_) {
    warp.knows.clear();
    for (Lane& lane : warp.lanes) acquired_.join(std::exchange(lane.acquired, {}));
  }
}

void Ordering::sync_warp(uint32_t warp, LaneMask lanes, bool is_whole_warp) {
  Warp& state = warps_[warp];
  tick();
  if (const Clock all = all_acquired(state, lanes); !all.empty())
    for (const uint32_t lane : Each(lanes)) state.lanes[lane].acquired = all;
  if (is_whole_warp) {
    state.floor = now_;
    state.knows.clear();
    return;
  }
  state.knows.resize(kWarpSize);
  sim::Row together{};
  for (const uint32_t lane : Each(lanes))
    for (uint32_t peer = 0; peer < kWarpSize; ++peer)
      together[peer] = std::max(together[peer], state.knows[lane][peer]);
  sim::fill(together, now_, lanes);
  for (const uint32_t lane : Each(lanes)) state.knows[lane] = together;
}

void Ordering::arrive(uint32_t warp, uint32_t barrier) {
  barriers_[barrier].raise(warp_key(warp_id(block_, warp)), tick());
  barriers_[barrier].join(all_acquired(warps_[warp], sim::kAllLanes));
}

void Ordering::release(uint32_t barrier, uint32_t waiting_warps) {
  const Clock released = std::exchange(barriers_[barrier], {});
  for (const uint32_t warp : Each(waiting_warps)) {
    sync_warp(warp, sim::kAllLanes, true);
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) lane_state(warp, lane).acquired = released;
  }
}

Clock Ordering::common_knowledge(uint32_t warp) {
  acquired_.raise(block_key(block_), floor_);
  Clock known = acquired_;
  if (warps_[warp].floor > floor_) known.raise(warp_key(warp_id(block_, warp)), warps_[warp].floor);
  return known;
}

Clock Ordering::lane_knowledge(Clock common, uint32_t warp, uint32_t lane) {
  common.join(lane_state(warp, lane).acquired);
  for (uint32_t peer = 0; peer < warps_[warp].knows.size(); ++peer)
    common.raise(thread_key(warp_id(block_, warp), peer), warps_[warp].knows[lane][peer]);
  return common;
}

Clock Ordering::publish(Snapshot& snapshot, uint32_t warp, uint32_t lane) const {
  snapshot.others.raise(thread_key(warp_id(block_, warp), lane), snapshot.own_time);
  return snapshot.others;
}

Clock Ordering::knowledge(uint32_t warp, LaneMask lanes) {
  Clock known = common_knowledge(warp);
  known.join(all_acquired(warps_[warp], lanes));
  const WarpId id = warp_id(block_, warp);
  tick();
  if (lanes == sim::kAllLanes) {
    known.raise(warp_key(id), now_);
    return known;
  }
  for (const uint32_t lane : Each(lanes)) known.raise(thread_key(id, lane), now_);
  for (const uint32_t lane : Each(lanes)) known = lane_knowledge(known, warp, lane);
  return known;
}

void Ordering::acquire(uint32_t warp, LaneMask lanes, const Clock& clock) {
  Clock before, after = clock;  // of the latest lane, as neighbours mostly know the same
  for (const uint32_t lane : Each(lanes)) {
    Clock& acquired = lane_state(warp, lane).acquired;
    if (!acquired.is_copy_of(before)) {
      before = after = acquired;
      after.join(clock);
    }
    acquired = after;
  }
}

LaneMask Ordering::lanes_before(Milestone milestone, uint32_t warp, LaneMask lanes) const {
  if (acquired_.time(milestone.key) >= milestone.time) return 0;
  const std::vector<Lane>& states = warps_[warp].lanes;
  const Clock* after = nullptr;
  for (const uint32_t lane : Each(states.empty() ? 0 : lanes)) {
    const Clock& acquired = states[lane].acquired;
    if ((after != nullptr && acquired.is_copy_of(*after)) ||
        acquired.time(milestone.key) >= milestone.time) {
      after = &acquired;
      lanes &= ~sim::lane_bit(lane);
    }
  }
  return lanes;
}

void Ordering::fence(uint32_t warp, LaneMask lanes, sim::Scope scope) {
  const Clock common = common_knowledge(warp);
  tick();
  for (const uint32_t lane : Each(lanes)) {
    Lane& state = lane_state(warp, lane);
    state.acquired.join(std::exchange(state.observed_in_block, {}));
    if (scope == sim::Scope::kDevice)
      state.acquired.join(std::exchange(state.observed_on_device, {}));
    state.at_fence = {lane_knowledge(common, warp, lane), now_};
    if (scope == sim::Scope::kDevice) state.at_device_fence = state.at_fence;
  }
}

// CUDA's own idiom for "the last block to finish" has a fence before its atomic and none after, so
// an atomic or volatile read that states no ordering acquires by itself.
void Ordering::exchange(uint32_t warp, uint32_t lane, const sim::MemoryMode& mode,
                        Published& location) {
  Lane& state = lane_state(warp, lane);
  const bool is_device_wide = mode.scope > sim::Scope::kBlock;
  // An update that ignores the old value learns nothing, even with a fence after it.
  if (mode.kind == sim::AccessKind::kLoad || mode.observes || mode.acquires) {
    const bool acquires = mode.acquires || (mode.is_legacy && mode.observes);
    if (location.block == block_)
      (acquires ? state.acquired : state.observed_in_block).join(location.to_block);
    if (is_device_wide)
      (acquires ? state.acquired : state.observed_on_device).join(location.to_device);
  }
  if (mode.kind == sim::AccessKind::kLoad) return;
  if (mode.kind == sim::AccessKind::kStore) location = {};
  if (std::exchange(location.block, block_) != block_) location.to_block = {};
  Snapshot present;
  if (mode.releases) present = {lane_knowledge(common_knowledge(warp), warp, lane), tick()};
  Snapshot& for_block = mode.releases ? present : state.at_fence;
  Snapshot& for_device = mode.releases ? present : state.at_device_fence;
  if (is_device_wide) location.to_device.join(publish(for_device, warp, lane));
  const bool is_same = for_block.own_time == for_device.own_time;
  location.to_block.join(publish(is_same ? for_device : for_block, warp, lane));
}

}  // namespace smemkit::analysis
