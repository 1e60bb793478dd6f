// The part of Ordering that follows PTX's release and acquire patterns, and their scopes.
#include <algorithm>
#include <utility>

#include "check/analysis/race/ordering.hpp"

namespace smemkit::analysis {

using sim::AccessKind;
using sim::Each;
using sim::LaneMask;
using sim::Scope;

// An index into ByScope. A block that has no peers is its own cluster.
size_t Ordering::level_of(Scope scope) const {
  if (scope >= Scope::kDevice) return 2;
  return scope == Scope::kCluster && cluster_.size() > 1 ? 1 : 0;
}

Each Ordering::levels_within(Scope scope) const {
  const uint32_t in_use = cluster_.size() > 1 ? 0b111 : 0b101;
  return Each(in_use & sim::low_bits(level_of(scope) + 1));
}

void Ordering::fence(uint32_t warp, LaneMask lanes, const sim::MemoryMode& mode) {
  const bool is_restricted = mode.fenced == sim::Fenced::kSharedMemory;
  if (mode.acquires) {
    for_each_cohort(warp, lanes, [&](Cohort& cohort) {
      for (const uint32_t level : levels_within(mode.scope)) {
        Clock& observed = cohort.observed[level];
        cohort.acquired.join(is_restricted ? observed.limited_to(Reach::kSharedMemory)
                                           : std::exchange(observed, {}));
      }
    });
  }
  if (!mode.releases) return;
  has_snapshots_ = true;
  const Clock common = common_knowledge(warp);
  tick();
  for (const uint32_t lane : Each(warps_[warp].knows.empty() ? 0 : lanes))
    split_cohorts(warps_[warp], sim::lane_bit(lane));
  for_each_cohort(warp, lanes, [&](Cohort& cohort) {
    Snapshot present{common, now_};
    present.others.join(cohort.acquired);
    add_peers_known_to(present.others, warp, cohort.lanes);
    if (is_restricted) {
      add_lanes(present.others, warp, cohort.lanes, now_);
      present.others = present.others.limited_to(Reach::kSharedMemory);
    }
    for (const uint32_t level : levels_within(mode.scope)) {
      if (is_restricted) {
        cohort.at_fence[level].others.join(present.others);
      } else {
        cohort.at_fence[level] = present;
      }
    }
  });
}

// The snapshots of one fence stay one clock.
void Ordering::complete_snapshots(uint32_t warp, Cohort& cohort) const {
  Snapshot before, after;
  for (Snapshot& snapshot : cohort.at_fence) {
    if (snapshot.own_time == 0) continue;
    if (!snapshot.is_copy_of(before)) {
      before = snapshot;
      after = {snapshot.others};
      add_lanes(after.others, warp, cohort.lanes, snapshot.own_time);
    }
    snapshot = after;
  }
}

ByScope<Clock> Ordering::add_fenced(ByScope<Clock> fenced, uint32_t warp, LaneMask lanes) {
  if (!has_snapshots_) return fenced;
  for_each_cohort(warp, lanes, [&](Cohort& cohort) {
    complete_snapshots(warp, cohort);
    for (const uint32_t level : levels_within(Scope::kDevice))
      fenced[level].join(cohort.at_fence[level].others);
  });
  return fenced;
}

void Ordering::share_fenced(const ByScope<Clock>& fenced, uint32_t warp, LaneMask lanes) {
  for_each_cohort(warp, lanes, [&](Cohort& cohort) {
    for (const uint32_t level : levels_within(Scope::kDevice))
      cohort.at_fence[level] = {fenced[level]};
  });
}

// CUDA's own idiom for "the last block to finish" has a fence before its atomic and none after, so
// an atomic or volatile read that states no ordering acquires by itself.
void Ordering::read(uint32_t warp, LaneMask lanes, const sim::MemoryMode& mode,
                    const Published& location) {
  // An update that ignores the old value learns nothing, even with a fence after it.
  if (location.empty() || (mode.kind != AccessKind::kLoad && !mode.observes && !mode.acquires))
    return;
  const bool acquires = mode.acquires || (mode.is_legacy && mode.observes);
  for_each_cohort(warp, lanes, [&](Cohort& cohort) {
    for (const uint32_t level : levels_within(mode.scope))
      if (location.audiences[level] == audiences_[level])
        (acquires ? cohort.acquired : cohort.observed[level]).join(location.clocks[level]);
  });
}

void Ordering::exchange(uint32_t warp, LaneMask lanes, const sim::MemoryMode& mode,
                        Published& location) {
  if (mode.kind == AccessKind::kStore) {
    location = {};
  } else {
    read(warp, lanes, mode, location);
  }
  if (mode.kind == AccessKind::kLoad) return;
  ByScope<Clock> released;
  if (mode.releases) {
    released.fill(knowledge(warp, lanes));
  } else {
    released = add_fenced(fenced_, warp, lanes);
  }
  for (const uint32_t level : levels_within(mode.scope)) {
    if (released[level].empty()) continue;
    if (std::exchange(location.audiences[level], audiences_[level]) != audiences_[level])
      location.clocks[level] = {};
    location.clocks[level].join(released[level]);
  }
  // Lanes that update a location together count as one thread, so that they stay one cohort.
  if (mode.kind == AccessKind::kAtomic && !std::has_single_bit(lanes))
    read(warp, lanes, mode, location);
}

namespace {

// Of an arrival or a wait that is relaxed, or whose scope falls short. CUTLASS's multicast
// pipelines hand a stage back to a peer with the default scope, the block.
Reach reach_of_shortfall(bool is_relaxed) {
  return is_relaxed ? Reach::kProgress : Reach::kHandBack;
}

}  // namespace

Clock Ordering::send(uint32_t warp, LaneMask lanes, const sim::MemoryMode& mode, Scope distance) {
  Clock known = knowledge(warp, lanes);
  if (mode.releases && mode.scope >= distance) return known;
  Clock sent = known.limited_to(reach_of_shortfall(!mode.releases));
  sent.join(add_fenced(fenced_, warp, lanes)[level_of(distance)]);
  return sent;
}

void Ordering::receive(uint32_t warp, LaneMask lanes, const sim::MemoryMode& mode, Scope distance,
                       const Clock& sent) {
  if (sent.empty()) return;
  if (mode.acquires && mode.scope >= distance) return acquire(warp, lanes, sent);
  const Clock limited = sent.limited_to(reach_of_shortfall(!mode.acquires));
  for_each_cohort(warp, lanes, [&](Cohort& cohort) {
    cohort.acquired.join(limited);
    cohort.observed[level_of(distance)].join(sent);
  });
}

}  // namespace smemkit::analysis
