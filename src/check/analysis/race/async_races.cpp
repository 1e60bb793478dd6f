#include "check/analysis/race/async_races.hpp"

#include <optional>

namespace smemkit::analysis {

namespace {

using Role = Party::Role;
using sim::Each;
using sim::PhaseStep;
using sim::Scope;

}  // namespace

AsyncRaces::AsyncRaces(const Context& context)
    : narrator_(context.narrator),
      racing_reads_(context.racing_reads),
      history_outlasts_barriers_(context.launch.program->uses_async_proxy ||
                                 context.launch.cluster_blocks() > 1) {}

void AsyncRaces::on_block_start(const sim::Block& block) {
  const sim::Launch& launch = narrator_.launch();
  if (block.slot() == blocks_.size())
    blocks_.push_back(std::make_unique<BlockState>(narrator_.shared_layout().size(),
                                                   launch.program->has_fine_ordering,
                                                   history_outlasts_barriers_));
  BlockState& state = state_of(block);
  state.ordering.start(block);
  state.shared.clear();
  state.copies.clear();
  state.engines.clear();
  state.locations = {};
  state.volatile_locks.clear();
  state.async = {};
}

void AsyncRaces::on_block_end(const sim::Block& block) {
  BlockState& state = state_of(block);
  for (const auto& [thread, stores] : state.async.bulk_stores)
    if (const std::optional<Deed>& store = stores.unawaited)
      note_hazard(
          {Hazard::Kind::kNeverAwaited, store->party, store->party, block.index(), store->offset});
  if (state.async.peer_visits.empty()) return;
  state.ordering.sync_block();
  const Clock known = state.ordering.knowledge(0, sim::kAllLanes);
  for (const auto& [visitor, visit] : state.async.peer_visits)
    if (unknown_to(known, Reach::kProgress, visit.party.warp, visit.lanes, visit.time) != 0)
      note_hazard(
          {Hazard::Kind::kOutlivesOwner, visit.party, visit.party, block.index(), visit.offset});
}

void AsyncRaces::note_hazard(const Hazard& hazard) {
  const auto [first, second] = std::minmax(hazard.later.site, hazard.earlier.site);
  const Party& reader = hazard.later.role == Role::kRead ? hazard.later : hazard.earlier;
  const bool may_be_dropped = hazard.kind == Hazard::Kind::kUnordered && reader.role == Role::kRead;
  const ReadKey read(reader.warp, reader.lane, reader.site, hazard.offset);
  if (may_be_dropped) racing_reads_.add(read, false);
  note({first, second, 1 + static_cast<uint64_t>(hazard.kind)}, 1, reader.is_dropped ? 0 : 1, [&] {
    if (may_be_dropped) racing_reads_.add(read, true);
    return describe_hazard(hazard, narrator_);
  });
}

Deed AsyncRaces::deed_of(Role role, const sim::Culprits& who, uint32_t offset) {
  return {Party::of(role, who), who.lanes, state_of(who.warp.block()).ordering.now(), offset};
}

void AsyncRaces::note_visit(const Deed& deed, const sim::Block& owner) {
  BlockState& home = state_of(owner);
  if (home.ordering.is_own(deed.party.warp)) return;
  home.async.peer_visits.insert_or_assign({deed.party.warp, deed.lanes}, deed);
  if (owner.has_finished())
    note_hazard({Hazard::Kind::kOutlivesOwner, deed.party, deed.party, owner.index(), deed.offset});
}

AsyncState::Mbarrier& AsyncRaces::use_mbarrier(const sim::Culprits& who, const sim::Block& owner,
                                               uint32_t offset) {
  AsyncState::Mbarrier& mbarrier = state_of(owner).async.mbarriers.at(offset);
  const Deed& first = mbarrier.initialization;
  const Ordering& ordering = state_of(who.warp.block()).ordering;
  Party user = Party::of(Role::kMbarrierUse, who);
  if (ordering.precedes_warp(first.party.warp, first.time, user.warp, ordering.now()))
    return mbarrier;
  // CUB's scan leaves the fence out before a relaxed barrier that only its own block meets at.
  const bool needs_no_fence = mbarrier.is_initialization_fenced || owner.cluster().size() == 1;
  const Reach reach = needs_no_fence ? Reach::kProgress : Reach::kHandBack;
  for (const uint32_t lane : Each(who.lanes)) {
    user.lane = lane;
    if (ordering.unordered_lanes(first.party.warp, first.lanes, first.time, user.warp, lane,
                                 reach) == first.lanes)
      note_hazard({Hazard::Kind::kUnordered, user, first.party, owner.index(), offset});
  }
  return mbarrier;
}

void AsyncRaces::fence_mbarrier_initializations(const sim::Culprits& who) {
  BlockState& state = state_of(who.warp.block());
  const Clock known = state.ordering.knowledge(who.warp.index(), who.lanes);
  for (auto& [offset, mbarrier] : state.async.mbarriers) {
    const Deed& first = mbarrier.initialization;
    mbarrier.is_initialization_fenced |= unknown_to(known, Reach::kSharedMemory, first.party.warp,
                                                    first.lanes, first.time) != first.lanes;
  }
}

Milestone AsyncRaces::end_of_phase(AsyncState::Mbarrier& mbarrier, const sim::Block& owner) {
  if (mbarrier.next_phase.key == 0)
    mbarrier.next_phase = {spare_key(owner.index(), state_of(owner).async.keys_used++), 1};
  return mbarrier.next_phase;
}

void AsyncRaces::track_copies(const sim::MbarrierEvent& event, Milestone end) {
  const sim::Culprits& who = event.who;
  BlockState& state = state_of(who.warp.block());
  state.copies.commit(who.warp.index(), who.lanes);
  for (const Footprint& copy : state.copies.wait(who.warp.index(), who.lanes, 0)) {
    for (const uint32_t lane : Each(copy.lanes))
      state.engines.add_write(
          copy.offsets[lane], copy.stamp.width(),
          std::make_shared<Operation>(Operation{Party::of(copy.stamp, lane), end}));
  }
}

void AsyncRaces::on_mbarrier(const sim::MbarrierEvent& event) {
  const sim::Culprits& who = event.who;
  std::map<uint32_t, AsyncState::Mbarrier>& mbarriers = state_of(event.owner).async.mbarriers;
  if (event.step == PhaseStep::kInitialize) {
    AsyncState::Mbarrier& fresh = mbarriers[event.offset];
    fresh = {.initialization = deed_of(Role::kInitialization, who, event.offset),
             .next_phase = fresh.next_phase};
    return;
  }
  if (event.step == PhaseStep::kComplete) {
    AsyncState::Mbarrier& mbarrier = mbarriers.at(event.offset);
    if (Milestone& phase = mbarrier.next_phase; phase.key != 0)
      mbarrier.own.arrived.raise(phase.key, phase.time++);
    for (PhaseClocks* const clocks : {&mbarrier.own, &mbarrier.peers})
      clocks->completed = clocks->arrived;
    return;
  }
  AsyncState::Mbarrier& mbarrier = use_mbarrier(who, event.owner, event.offset);
  Ordering& ordering = state_of(who.warp.block()).ordering;
  const uint32_t warp = who.warp.index();
  if (event.step == PhaseStep::kPass) {
    ordering.receive(warp, who.lanes, event.mode, Scope::kBlock, mbarrier.own.completed);
    ordering.receive(warp, who.lanes, event.mode, Scope::kCluster, mbarrier.peers.completed);
    return;
  }
  if (event.step == PhaseStep::kTouch) return;
  if (event.step == PhaseStep::kTrackCopies)
    track_copies(event, end_of_phase(mbarrier, event.owner));
  note_visit(deed_of(Role::kMbarrierUse, who, event.offset), event.owner);
  const bool is_own = &event.owner == &who.warp.block();
  (is_own ? mbarrier.own : mbarrier.peers)
      .arrived.join(
          ordering.send(warp, who.lanes, event.mode, is_own ? Scope::kBlock : Scope::kCluster));
}

void AsyncRaces::on_cluster_barrier(const sim::Culprits& who, PhaseStep step,
                                    const sim::MemoryMode& mode) {
  PhaseClocks& barrier = state_of(*who.warp.block().cluster().front()).async.cluster_barrier;
  Ordering& ordering = state_of(who.warp.block()).ordering;
  if (step == PhaseStep::kArrive)
    barrier.arrived.join(ordering.send(who.warp.index(), who.lanes, mode, Scope::kCluster));
  if (step == PhaseStep::kComplete) barrier.completed = barrier.arrived;
  if (step == PhaseStep::kPass)
    ordering.receive(who.warp.index(), who.lanes, mode, Scope::kCluster, barrier.completed);
}

}  // namespace smemkit::analysis
