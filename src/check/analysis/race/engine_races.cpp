// The part of AsyncRaces that follows bulk copies and wgmma, and their proxy fences.
#include <optional>

#include "check/analysis/race/async_races.hpp"

namespace smemkit::analysis {
namespace {

using Role = Party::Role;
using sim::Each;
using sim::LaneMask;

// Older fences are merged, which can only hide a fault.
constexpr size_t kProxyFencesKept = 64;

uint32_t warpgroup_of(const sim::Warp& warp) { return warp.index() / sim::kWarpgroupWarps; }

// The warp's `count`th group of products, from 1.
Milestone wgmma_group(const sim::Warp& warp, uint32_t count) {
  return {spare_key(warp.block().index(), warpgroup_of(warp)), count};
}

uint32_t committed_groups(const sim::Warp& warp) {
  return warp.block().polled().wgmma_groups[warp.index()];
}

// What must have been ordered before an access, or of an operation that it follows.
Reach reach_needed(Role earlier, Role later) {
  const bool is_refill = later == Role::kBulkWrite || later == Role::kRemoteStore ||
                         earlier == Role::kBulkRead || earlier == Role::kWgmmaRead;
  return is_refill ? Reach::kHandBack : Reach::kSharedMemory;
}

Role role_of(const sim::EngineAccess& access) {
  if (access.engine == sim::Engine::kWgmma) return Role::kWgmmaRead;
  if (access.kind == sim::AccessKind::kAtomic) return Role::kRemoteUpdate;
  if (access.engine == sim::Engine::kRemoteStore) return Role::kRemoteStore;
  return access.writes() ? Role::kBulkWrite : Role::kBulkRead;
}

}  // namespace

bool AsyncRaces::is_chosen_by_toolkit(sim::Site copy) const {
  const sim::Program& program = *narrator_.launch().program;
  const sim::Instruction& instruction = program.code[copy];
  const bool has_lines = !program.lines->line(instruction.location).file.empty();
  return instruction.flow == sim::Flow::kCall ||
         (has_lines && !program.lines->has_user_line(instruction.location)) ||
         program.lines->passes_through_system_header(instruction.location, "memcpy_async");
}

void AsyncRaces::check_ordinary_access(const sim::WarpAccess& access, const Stamp& stamp) {
  note_visit(
      {Party::of(stamp, sim::first_lane(access.lanes)), access.lanes, stamp.time, access.lowest},
      *access.owner);
  const EngineHistory& engines = state_of(*access.owner).engines;
  if (engines.empty()) return;
  const Ordering& ordering = state_of(access.warp->block()).ordering;
  const uint32_t first = std::countr_zero(access.used_bytes);
  const uint32_t bytes = std::bit_width(access.used_bytes) - first;
  const Operation* latest = nullptr;
  LaneMask too_early = 0;
  for (const uint32_t lane : Each(access.lanes)) {
    const uint32_t offset = access.offsets[lane] + first;
    engines.for_each_rival(offset, bytes, stamp.kind, [&](const Operation& rival) {
      if (std::exchange(latest, &rival) != &rival)
        too_early = ordering.lanes_before(rival.end, reach_needed(rival.party.role, Role::kWrite),
                                          access.warp->index(), access.lanes);
      if (sim::has_lane(too_early, lane))
        note_hazard({Hazard::Kind::kUnordered, Party::of(stamp, lane), rival.party,
                     access.owner->index(), offset});
    });
  }
}

void AsyncRaces::on_proxy_fence(const sim::Culprits& who, sim::Space space) {
  BlockState& state = state_of(who.warp.block());
  const uint32_t time = state.ordering.now();
  const Clock known = state.ordering.knowledge(who.warp.index(), who.lanes);
  if (space != sim::Space::kShared)
    state.ordering.acquire(who.warp.index(), who.lanes, known.through_proxy_fence());
  if (space == sim::Space::kGlobal) return;
  std::deque<AsyncState::ProxyFence>& fences = state.async.proxy_fences[who.warp.index()];
  fences.push_back({who.lanes, time, known});
  if (fences.size() <= kProxyFencesKept) return;
  fences[1].lanes |= fences[0].lanes;
  fences[1].time = fences[0].time;
  fences[1].covers.join(fences[0].covers);
  fences.pop_front();
}

// What comes before a proxy fence that `known` comes after, whichever thread made the fence.
Clock AsyncRaces::fenced_for(const Clock& known, Reach reach, const sim::Block& block) {
  Clock fenced;
  for (const sim::Block* const peer : block.cluster()) {
    for (const auto& [warp, fences] : state_of(*peer).async.proxy_fences) {
      LaneMask left = sim::kAllLanes;
      for (auto fence = fences.rbegin(); fence != fences.rend() && left != 0; ++fence) {
        const LaneMask lanes = fence->lanes & left;
        const LaneMask seen =
            lanes & ~unknown_to(known, reach, warp_id(peer->index(), warp), lanes, fence->time);
        if (seen != 0) fenced.join(fence->covers);
        left &= ~seen;
      }
    }
  }
  return fenced;
}

void AsyncRaces::check_ordinary_history(const sim::EngineAccess& access, const Party& party,
                                        const Clock& known) {
  BlockState& home = state_of(access.owner);
  const Reach reach = reach_needed(Role::kWrite, party.role);
  const bool needs_fence = access.engine != sim::Engine::kRemoteStore &&
                           (party.role != Role::kBulkWrite || !is_chosen_by_toolkit(party.site));
  std::optional<Clock> fenced;
  for (const uint32_t offset : access.chunks) {
    const auto conflict = [&](Hazard::Kind kind, const Stamp& stamp, LaneMask lanes) {
      if (lanes != 0)
        note_hazard(
            {kind, party, Party::of(stamp, sim::first_lane(lanes)), access.owner.index(), offset});
      return lanes != 0;
    };
    if (const auto copy = home.copies.in_flight_at(offset, access.chunk_bytes))
      conflict(Hazard::Kind::kUnordered, copy->first, sim::lane_bit(copy->second));
    home.shared.for_each_in_chunk(
        offset, access.chunk_bytes, [&](const Stamp& stamp, LaneMask lanes) {
          if (stamp.kind == access.kind && access.kind != sim::AccessKind::kStore) return;
          if (conflict(Hazard::Kind::kUnordered, stamp,
                       unknown_to(known, reach, stamp.warp, lanes, stamp.time)) ||
              !needs_fence)
            return;
          if (!fenced) fenced = fenced_for(known, reach, access.owner);
          conflict(Hazard::Kind::kUnfenced, stamp,
                   unknown_to(*fenced, reach, stamp.warp, lanes, stamp.time));
        });
    if (access.kind == sim::AccessKind::kStore)
      home.shared.forget_chunk(offset, access.chunk_bytes);
  }
}

Milestone AsyncRaces::end_of(const sim::EngineAccess& access) {
  const sim::Warp& warp = access.who.warp;
  if (access.engine == sim::Engine::kWgmma) return wgmma_group(warp, committed_groups(warp) + 1);
  if (const sim::Block* const owner = access.mbarrier_owner)
    return end_of_phase(use_mbarrier(access.who, *owner, access.mbarrier), *owner);
  const Deed store =
      deed_of(Role::kBulkRead, access.who, access.chunks.empty() ? 0 : access.chunks.front());
  state_of(warp.block()).async.bulk_stores[access.who.first_thread()].unawaited = store;
  return end_of_bulk_store(store.party.warp, store.party.lane, store.time, Track::kBulkSources);
}

void AsyncRaces::on_engine_access(const sim::EngineAccess& access) {
  const sim::Culprits& who = access.who;
  const Party party = Party::of(role_of(access), who);
  const uint64_t owner = access.owner.index();
  if (access.owner.has_finished() && !access.chunks.empty())
    note_hazard({Hazard::Kind::kOutlivesOwner, party, party, owner, access.chunks.front()});
  const Clock known = state_of(who.warp.block()).ordering.knowledge(who.warp.index(), who.lanes);
  check_ordinary_history(access, party, known);

  const auto operation = std::make_shared<const Operation>(Operation{party, end_of(access)});
  EngineHistory& engines = state_of(access.owner).engines;
  const Operation* over = nullptr;  // the latest rival, if it is known to be
  for (const uint32_t offset : engines.empty() ? std::span<const uint32_t>() : access.chunks) {
    engines.for_each_rival(offset, access.chunk_bytes, access.kind, [&](const Operation& rival) {
      if (&rival == over ||
          known.time(rival.end.key, reach_needed(rival.party.role, party.role)) >= rival.end.time) {
        over = &rival;
      } else {
        note_hazard({Hazard::Kind::kUnordered, party, rival.party, owner, offset});
      }
    });
  }
  for (const uint32_t offset : access.chunks) {
    if (access.kind == sim::AccessKind::kLoad) engines.add_read(offset, operation);
    if (access.kind == sim::AccessKind::kStore)
      engines.add_write(offset, access.chunk_bytes, operation);
    if (access.kind == sim::AccessKind::kAtomic)
      engines.add_update(offset, access.chunk_bytes, operation);
  }
  if (access.engine == sim::Engine::kRemoteStore) release_by_remote_store(access);
}

// PTX ISA, "st.async": the count of its bytes is a release at the cluster's scope.
void AsyncRaces::release_by_remote_store(const sim::EngineAccess& access) {
  const sim::Culprits& who = access.who;
  note_visit(deed_of(role_of(access), who, access.chunks.front()), access.owner);
  AsyncState::Mbarrier& mbarrier = state_of(access.owner).async.mbarriers.at(access.mbarrier);
  (&access.owner == &who.warp.block() ? mbarrier.own : mbarrier.peers)
      .arrived.join(state_of(who.warp.block()).ordering.knowledge(who.warp.index(), who.lanes));
}

void AsyncRaces::on_engine_commit(const sim::Culprits& who, sim::Engine engine) {
  BlockState& state = state_of(who.warp.block());
  if (engine == sim::Engine::kWgmma) {
    state.async.wgmma_commits[{warpgroup_of(who.warp), committed_groups(who.warp)}].join(
        state.ordering.knowledge(who.warp.index(), who.lanes));
    return;
  }
  const uint32_t time = state.ordering.tick();
  auto& stores = state.async.bulk_stores;
  for (const uint32_t lane : Each(who.lanes))
    if (const auto own = stores.find(who.warp.thread(lane)); own != stores.end())
      own->second.groups.commit(time);
}

void AsyncRaces::wait_for_bulk_stores(const sim::EngineWait& wait) {
  const sim::Warp& warp = wait.who.warp;
  BlockState& state = state_of(warp.block());
  const WarpId id = warp_id(warp.block().index(), warp.index());
  for (const uint32_t lane : Each(wait.who.lanes)) {
    const auto own = state.async.bulk_stores.find(warp.thread(lane));
    if (own == state.async.bulk_stores.end()) continue;
    auto& [groups, unawaited] = own->second;
    const std::optional<uint32_t> time = groups.covered_by_wait(wait.groups_left_pending);
    if (!time) continue;
    if (unawaited && unawaited->time < *time) unawaited.reset();
    Clock reached;
    reached.raise(thread_key(id, lane, Track::kBulkSources), *time);
    if (!wait.only_for_reads) reached.raise(thread_key(id, lane, Track::kBulkDestinations), *time);
    state.ordering.acquire(warp.index(), sim::lane_bit(lane), reached);
  }
}

// A finished group of products comes after all that its four warps did before committing it.
void AsyncRaces::on_engine_wait(const sim::EngineWait& wait) {
  if (wait.engine == sim::Engine::kBulkCopy) return wait_for_bulk_stores(wait);
  const sim::Warp& warp = wait.who.warp;
  const uint32_t pending = wait.groups_left_pending, warpgroup = warpgroup_of(warp);
  if (committed_groups(warp) <= pending) return;
  BlockState& state = state_of(warp.block());
  const Milestone end = wgmma_group(warp, committed_groups(warp) - pending);
  auto& commits = state.async.wgmma_commits;
  Clock reached = commits[{warpgroup, end.time}];
  reached.raise(end.key, end.time);
  state.ordering.acquire(warp.index(), wait.who.lanes, reached);
  const auto groups = std::span(warp.block().polled().wgmma_groups)
                          .subspan(size_t{warpgroup} * sim::kWarpgroupWarps, sim::kWarpgroupWarps);
  if (const uint32_t slowest = std::ranges::min(groups); slowest > pending)
    commits.erase(commits.lower_bound({warpgroup, 0}),
                  commits.lower_bound({warpgroup, slowest - pending}));
}

}  // namespace smemkit::analysis
