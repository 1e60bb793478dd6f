#include "check/analysis/race/ordering.hpp"

#include <algorithm>
#include <utility>

#include "check/sim/executor.hpp"

namespace smemkit::analysis {

using sim::Each;
using sim::kWarpSize;
using sim::LaneMask;

void Ordering::start(const sim::Block& block) {
  const auto number = [](const sim::Block* peer) { return block_of(warp_id(peer->index(), 0)); };
  block_ = number(&block);
  cluster_.resize(block.cluster().size());
  std::ranges::transform(block.cluster(), cluster_.begin(), number);
  audiences_ = {block_, cluster_.front(), 0};
  now_ = floor_ = 0;
  acquired_ = {};
  has_snapshots_ = false;
  fenced_ = {};
  barriers_ = {};
  warps_.resize(block.warps().size());
  for (Warp& warp : warps_) {
    warp.floor = 0;
    warp.knows.clear();
    warp.cohorts.clear();
  }
}

uint32_t Ordering::tick() {
  if (++now_ >> kTimeBits != 0)
    throw sim::Stop{sim::Stop::Reason::kLimit, sim::kNoSite, "a block synchronised 2^30 times"};
  return now_;
}

sim::Scope Ordering::distance_to(WarpId warp) const {
  if (is_own(warp)) return sim::Scope::kBlock;
  return std::ranges::count(cluster_, block_of(warp)) != 0 ? sim::Scope::kCluster
                                                           : sim::Scope::kDevice;
}

bool Ordering::Cohort::is_copy_of(const Cohort& other) const {
  return acquired.is_copy_of(other.acquired) &&
         std::ranges::equal(observed, other.observed, &Clock::is_copy_of) &&
         std::ranges::equal(at_fence, other.at_fence, &Snapshot::is_copy_of);
}

void Ordering::split_cohorts(Warp& warp, LaneMask lanes) {
  LaneMask homeless = lanes;
  for (size_t i = 0, count = warp.cohorts.size(); i < count; ++i) {
    const LaneMask inside = warp.cohorts[i].lanes & lanes;
    homeless &= ~inside;
    if (inside == 0 || inside == warp.cohorts[i].lanes) continue;
    warp.cohorts[i].lanes &= ~inside;
    warp.cohorts.push_back(warp.cohorts[i]);
    warp.cohorts.back().lanes = inside;
  }
  if (homeless != 0) warp.cohorts.push_back({.lanes = homeless});
}

void Ordering::merge_cohorts(Warp& warp) {
  for (size_t count = warp.cohorts.size(); count > 1; --count) {
    Cohort &kept = warp.cohorts[count - 2], &merged = warp.cohorts[count - 1];
    if (kept.is_copy_of(merged)) kept.lanes |= std::exchange(merged.lanes, 0);
  }
  std::erase_if(warp.cohorts, [](const Cohort& cohort) { return cohort.lanes == 0; });
}

LaneMask Ordering::unordered_lanes(WarpId other, LaneMask other_lanes, uint32_t time, WarpId warp,
                                   uint32_t lane, Reach reach) const {
  const Warp& state = warps_[index_of(warp)];
  if (other == warp && reach != Reach::kBothProxies) {
    other_lanes &= ~sim::lane_bit(lane);
    for (const uint32_t peer : Each(state.knows.empty() ? 0 : other_lanes))
      if (time < state.knows[lane][peer]) other_lanes &= ~sim::lane_bit(peer);
  }
  other_lanes = unknown_to(acquired_, reach, other, other_lanes, time);
  for (const Cohort& cohort : state.cohorts)
    if (sim::has_lane(cohort.lanes, lane))
      return unknown_to(cohort.acquired, reach, other, other_lanes, time);
  return other_lanes;
}

LaneMask Ordering::lanes_before(Milestone milestone, Reach reach, uint32_t warp,
                                LaneMask lanes) const {
  if (acquired_.time(milestone.key, reach) >= milestone.time) return 0;
  for (const Cohort& cohort : warps_[warp].cohorts)
    if ((cohort.lanes & lanes) != 0 && cohort.acquired.time(milestone.key, reach) >= milestone.time)
      lanes &= ~cohort.lanes;
  return lanes;
}

Clock Ordering::all_acquired(const Warp& warp, LaneMask lanes) {
  Clock all;
  for (const Cohort& cohort : warp.cohorts)
    if ((cohort.lanes & lanes) != 0) all.join(cohort.acquired);
  return all;
}

void Ordering::sync_block() {
  floor_ = tick();
  for (uint32_t warp = 0; has_snapshots_ && warp < warps_.size(); ++warp) {
    fenced_ = add_fenced(fenced_, warp, sim::kAllLanes);
    share_fenced({}, warp, sim::kAllLanes);
  }
  has_snapshots_ = false;
  for (Warp& warp : warps_) {
    warp.knows.clear();
    for (Cohort& cohort : warp.cohorts) acquired_.join(std::exchange(cohort.acquired, {}));
    merge_cohorts(warp);
  }
}

void Ordering::sync_warp(uint32_t warp, LaneMask lanes, bool is_whole_warp) {
  Warp& state = warps_[warp];
  tick();
  if (has_snapshots_) share_fenced(add_fenced({}, warp, lanes), warp, lanes);
  if (const Clock all = all_acquired(state, lanes); !all.empty()) {
    for_each_cohort(warp, lanes, [&](Cohort& cohort) { cohort.acquired = all; });
    merge_cohorts(state);
  }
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
  Barrier& state = barriers_[barrier];
  state.known.raise(warp_key(warp_id(block_, warp)), tick());
  state.known.join(all_acquired(warps_[warp], sim::kAllLanes));
  state.fenced = add_fenced(state.fenced, warp, sim::kAllLanes);
}

void Ordering::release(uint32_t barrier, uint32_t waiting_warps) {
  const Barrier released = std::exchange(barriers_[barrier], {});
  for (const uint32_t warp : Each(waiting_warps)) {
    for_each_cohort(warp, sim::kAllLanes,
                    [&](Cohort& cohort) { cohort.acquired = released.known; });
    if (has_snapshots_) share_fenced(released.fenced, warp, sim::kAllLanes);
    sync_warp(warp, sim::kAllLanes, true);
  }
}

Clock Ordering::common_knowledge(uint32_t warp) {
  acquired_.raise(block_key(block_), floor_);
  Clock known = acquired_;
  if (warps_[warp].floor > floor_) known.raise(warp_key(warp_id(block_, warp)), warps_[warp].floor);
  return known;
}

void Ordering::add_peers_known_to(Clock& clock, uint32_t warp, LaneMask lanes) const {
  const std::vector<sim::Row>& knows = warps_[warp].knows;
  for (const uint32_t lane : Each(knows.empty() ? 0 : lanes))
    for (uint32_t peer = 0; peer < kWarpSize; ++peer)
      clock.raise(thread_key(warp_id(block_, warp), peer), knows[lane][peer]);
}

void Ordering::add_lanes(Clock& clock, uint32_t warp, LaneMask lanes, uint32_t time) const {
  const WarpId id = warp_id(block_, warp);
  if (lanes == sim::kAllLanes) return clock.raise(warp_key(id), time);
  for (const uint32_t lane : Each(lanes)) clock.raise(thread_key(id, lane), time);
}

Clock Ordering::knowledge(uint32_t warp, LaneMask lanes) {
  Clock known = common_knowledge(warp);
  known.join(all_acquired(warps_[warp], lanes));
  add_lanes(known, warp, lanes, tick());
  if (lanes != sim::kAllLanes) add_peers_known_to(known, warp, lanes);
  return known;
}

void Ordering::acquire(uint32_t warp, LaneMask lanes, const Clock& clock) {
  if (!clock.empty())
    for_each_cohort(warp, lanes, [&](Cohort& cohort) { cohort.acquired.join(clock); });
}

}  // namespace smemkit::analysis
