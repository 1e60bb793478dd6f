// race: feeds a launch's events to the histories and orderings, and collects their conflicts.
#include <algorithm>
#include <utility>

#include "check/analysis/race/async_races.hpp"
#include "check/analysis/race/global_history.hpp"
#include "check/analysis/race/race_finding.hpp"
#include "check/sim/vectorized.hpp"

namespace smemkit::analysis {
namespace {

sim::Scope modelled(sim::Scope scope) {
  return scope > sim::Scope::kBlock ? sim::Scope::kDevice : scope;
}

// Volatile accesses count as atomics in global memory, where CUB relies on it, but not in shared.
sim::Scope atomic_scope(const sim::WarpAccess& access) {
  const sim::MemoryMode& mode = access.instruction->memory;
  return mode.is_volatile && access.space == sim::Space::kShared ? sim::Scope::kNone
                                                                 : modelled(mode.scope);
}

void describe(const sim::WarpAccess& access, const Ordering& ordering, Footprint& footprint) {
  const sim::MemoryMode& mode = access.instruction->memory;
  const sim::Scope scope = atomic_scope(access);
  sim::blend(footprint.offsets, access.offsets, sim::kAllLanes);
  footprint.stamp =
      Stamp{.warp = warp_id(access.warp->block().index(), access.warp->index()),
            .time = ordering.now(),
            .site = access.site,
            .width_log = static_cast<uint32_t>(std::countr_zero(access.width)),
            .kind = access.kind,
            .scope = scope,
            .observes = scope != sim::Scope::kNone ? mode.observes : mode.heeds_atomics,
            .compares = mode.compares,
            .is_async = mode.is_async};
  footprint.lanes = access.lanes;
  footprint.used_bytes = access.used_bytes;
  footprint.is_contiguous = access.is_contiguous;
}

// Memory still holds the earlier value, unless that comes from another lane of this very store.
bool values_agree(const sim::WarpAccess& access, const Stamp& stamp, const Conflict& conflict) {
  const Stamp& earlier = conflict.earlier;
  if (stamp.kind != sim::AccessKind::kStore || earlier.kind != sim::AccessKind::kStore)
    return false;
  const uint32_t start = access.offsets[conflict.lane];
  const bool is_same_store = earlier.warp == stamp.warp && earlier.site == stamp.site &&
                             sim::has_lane(access.lanes, conflict.earlier_lane) &&
                             conflict.earlier_lane != conflict.lane &&
                             access.offsets[conflict.earlier_lane] == start;
  for (uint32_t offset = conflict.offset; offset < conflict.offset + conflict.bytes; ++offset) {
    const std::byte before = is_same_store
                                 ? access.stored_byte(conflict.earlier_lane, offset - start)
                                 : access.memory[offset];
    if (before != access.stored_byte(conflict.lane, offset - start)) return false;
  }
  return true;
}

// CUDA's programming guide starts its compare-and-swap loops with a plain read. The swap fails if
// that value is stale, so the race is harmless.
bool seeds_swap(const Stamp& read, const Stamp& swap, const sim::Program& program) {
  constexpr uint32_t kMaxInstructionsBetween = 200;
  if (read.writes() || !swap.compares || read.width_log != swap.width_log ||
      swap.site < read.site || swap.site > read.site + kMaxInstructionsBetween)
    return false;
  return std::none_of(&program.code[read.site], &program.code[swap.site],
                      [](const sim::Instruction& between) {
                        return between.flow == sim::Flow::kBarrier ||
                               (between.memory.kind == sim::AccessKind::kStore &&
                                between.memory.space != sim::Space::kLocal);
                      });
}

Race::Excuse excuse_for(const sim::WarpAccess& access, const Stamp& stamp,
                        const Conflict& conflict) {
  const sim::Program& program = access.warp->executor().program();
  if (values_agree(access, stamp, conflict)) return Race::Excuse::kValuesAgree;
  if (seeds_swap(stamp, conflict.earlier, program) || seeds_swap(conflict.earlier, stamp, program))
    return Race::Excuse::kSeedsSwap;
  return Race::Excuse::kNone;
}

// Cooperative groups clear their scratch from every thread, and pass an acquire on by a shuffle.
// The user cannot help either. Before sm_80 the scratch is a variable of the user's.
bool is_in_group_scratch(const Race& race, const sim::Program& program) {
  const auto is_by_groups = [&](sim::Site site) {
    const std::string file = program.lines->line(program.code[site].location).file;
    return ptx::is_system_header(file) && file.find("/cooperative_groups") != std::string::npos &&
           !file.ends_with("async.h");
  };
  return race.space == sim::Space::kShared &&
         (race.address < program.reserved_shared_bytes ||
          (is_by_groups(race.later.site) && is_by_groups(race.conflict.earlier.site)));
}

class Races final : public AsyncRaces {
 public:
  explicit Races(const Context& context)
      : AsyncRaces(context.narrator),
        launch_(context.launch),
        has_fine_ordering_(launch_.program->has_fine_ordering),
        global_(context.global_watch, has_fine_ordering_) {}

  bool watches(sim::Space) const override { return true; }
  void on_access(const sim::WarpAccess& access) override { check_(*this, access); }

  void on_block_end(const sim::Block& block) override {
    AsyncRaces::on_block_end(block);
    if (launch_.blocks() > 1) global_.end_block();
  }

  // In global memory, a bulk copy counts as its thread's own access.
  void on_bulk_range(const sim::BulkRange& range) override {
    GlobalWatch::Target& target = global_.target(range.allocation);
    if (!target.must_record(range.writes)) return;
    const sim::Warp& warp = range.who.warp;
    const Ordering& ordering = state_of(warp.block()).ordering;
    const uint32_t start = range.offset % sim::kSectorBytes;
    const Footprint footprint{
        .offsets = {},
        .stamp = {.warp = warp_id(warp.block().index(), warp.index()),
                  .time = ordering.now(),
                  .site = range.who.site,
                  .width_log = std::countr_zero(sim::kSectorBytes),
                  .kind = range.writes ? sim::AccessKind::kStore : sim::AccessKind::kLoad,
                  .observes = true},
        .lanes = range.who.lanes,
        .used_bytes = sim::low_bits(range.bytes) << start};
    global_.add(footprint, target, range.offset - start, ordering, conflicts_);
    for (const Conflict& conflict : std::exchange(conflicts_, {}))
      note_race(
          {footprint.stamp, conflict, sim::Space::kGlobal,
           range.allocation.address + range.offset - start + conflict.offset, Race::Excuse::kNone},
          range.allocation.address);
  }

  void on_barrier_arrival(const sim::Warp& warp, uint32_t barrier) override {
    state_of(warp.block()).ordering.arrive(warp.index(), barrier);
  }

  void on_barrier_release(const sim::BarrierRelease& release) override {
    BlockState& state = state_of(release.block);
    state.ordering.release(release.barrier, release.is_whole_block ? 0 : release.waiting_warps);
    if (!release.is_whole_block) return;
    state.ordering.sync_block();
    if (!history_outlasts_barriers()) state.shared.clear();
  }

  void on_warp_sync(const sim::Culprits& who) override {
    state_of(who.warp.block())
        .ordering.sync_warp(who.warp.index(), who.lanes, who.lanes == who.warp.existing_lanes());
  }

  void on_fence(const sim::Culprits& who, const sim::MemoryMode& mode) override {
    state_of(who.warp.block()).ordering.fence(who.warp.index(), who.lanes, modelled(mode.scope));
  }

  void on_async_commit(const sim::Culprits& who) override {
    state_of(who.warp.block()).copies.commit(who.warp.index(), who.lanes);
  }

  // A completed copy is its thread's write. Whatever it raced with in flight has been reported.
  void on_async_wait(const sim::Culprits& who, uint32_t groups_left_pending) override {
    BlockState& state = state_of(who.warp.block());
    for (Footprint& copy : state.copies.wait(who.warp.index(), who.lanes, groups_left_pending)) {
      copy.stamp.time = state.ordering.now();
      state.shared.next_footprint() = copy;
      const auto [lowest, highest] = std::ranges::minmax(copy.offsets);
      state.shared.add(lowest, highest, state.ordering, conflicts_);
    }
    conflicts_.clear();
  }

  void report(Report& report) const override {
    FaultAnalysis::report(report);
    for (const auto& [key, finding] : faults())
      if (finding.severity == diag::Severity::kError)
        report.explained_sites.insert(
            {static_cast<sim::Site>(key[0]), static_cast<sim::Site>(key[1])});
  }

 private:
  static void check(Races& self, const sim::WarpAccess& access) {
    if (access.instruction->memory.role == sim::LoadRole::kSpeculated) return;
    BlockState& state = self.state_of(access.warp->block());
    if (access.space == sim::Space::kShared) {
      const bool is_local = access.owner == &access.warp->block();
      BlockState& home = is_local ? state : self.state_of(*access.owner);
      Footprint& footprint = home.shared.next_footprint();
      describe(access, state.ordering, footprint);
      if (!is_local || !home.engines.empty()) self.check_ordinary_access(access, footprint.stamp);
      if (!home.copies.empty()) home.copies.find_conflicts(footprint, self.conflicts_);
      if (footprint.stamp.is_async) home.copies.issue(footprint);
      home.shared.add(access.lowest, access.highest, state.ordering, self.conflicts_);
    } else if (GlobalWatch::Target& target = self.global_.target(*access.allocation);
               target.must_record(access.kind != sim::AccessKind::kLoad)) {
      Footprint footprint;
      describe(access, state.ordering, footprint);
      self.global_.add(footprint, target, access.window, state.ordering, self.conflicts_);
    }
    if (!self.conflicts_.empty()) self.note_conflicts(access, state);
    if (self.has_fine_ordering_ && atomic_scope(access) != sim::Scope::kNone)
      self.synchronise(access, state);
  }

  [[gnu::noinline]] void synchronise(const sim::WarpAccess& access, BlockState& state) {
    Locations& locations =
        access.space == sim::Space::kShared ? state_of(*access.owner).locations : locations_;
    for (const uint32_t lane : sim::Each(access.lanes)) {
      const uint64_t address = access.base_address() + access.offsets[lane];
      const auto found = locations.find(address);
      Published fresh;
      state.ordering.exchange(access.warp->index(), lane, access.instruction->memory,
                              found == locations.end() ? fresh : found->second);
      if (!fresh.to_block.empty()) locations.emplace(address, std::move(fresh));
    }
  }

  [[gnu::noinline]] void note_conflicts(const sim::WarpAccess& access, const BlockState& state) {
    Footprint footprint;
    describe(access, state.ordering, footprint);
    for (const Conflict& conflict : conflicts_) {
      const Race race{footprint.stamp, conflict, access.space,
                      access.base_address() + conflict.offset,
                      excuse_for(access, footprint.stamp, conflict)};
      if (is_in_group_scratch(race, *launch_.program)) continue;
      note_race(race, access.allocation != nullptr ? access.allocation->address : 0);
    }
    conflicts_.clear();
  }

  void note_race(const Race& race, uint64_t object) {
    const sim::Site own = race.later.site, other = race.conflict.earlier.site;
    // The witness that needs the strongest cure; then one that shows two different accesses.
    const uint64_t weight = (race.excuse == Race::Excuse::kNone ? 8 : 0) +
                            2 * static_cast<uint64_t>(race.distance()) + (other != own ? 1 : 0);
    note({std::min(own, other), std::max(own, other), object}, 1, weight,
         [&] { return describe_race(race, narrator()); });
  }

  const sim::Launch& launch_;
  bool has_fine_ordering_;
  decltype(&check) check_ = sim::vectorized<&check>();
  GlobalHistory global_;
  Locations locations_;
  std::vector<Conflict> conflicts_;
};

}  // namespace

std::unique_ptr<Analysis> make_races(const Context& context) {
  return std::make_unique<Races>(context);
}

}  // namespace smemkit::analysis
