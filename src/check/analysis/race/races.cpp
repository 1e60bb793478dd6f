// race: feeds a launch's events to the histories and orderings, and collects their conflicts.
#include <algorithm>
#include <utility>

#include "check/analysis/race/async_races.hpp"
#include "check/analysis/race/excuses.hpp"
#include "check/analysis/race/global_history.hpp"
#include "check/analysis/race/tensor_map_fences.hpp"
#include "check/sim/tensor_map.hpp"
#include "check/sim/vectorized.hpp"

namespace smemkit::analysis {
namespace {

// Volatile accesses count as atomics in global memory, where CUB relies on it, but not in shared.
sim::Scope atomic_scope(const sim::WarpAccess& access) {
  const sim::MemoryMode& mode = access.instruction->memory;
  return mode.is_volatile && access.space == sim::Space::kShared ? sim::Scope::kNone : mode.scope;
}

Manner manner_of(const sim::WarpAccess& access) {
  const sim::MemoryMode& mode = access.instruction->memory;
  if (mode.is_async) return Manner::kAsync;
  if (mode.compares) return Manner::kSwap;
  if (access.space == sim::Space::kShared) return Manner::kPlain;
  if (mode.is_read_only) return Manner::kReadOnly;
  const bool is_poll = access.kind == sim::AccessKind::kLoad && mode.polls;
  return mode.is_volatile && !is_poll ? Manner::kVolatile : Manner::kPlain;
}

void describe(const sim::WarpAccess& access, Manner manner, const Ordering& ordering,
              Footprint& footprint) {
  const sim::MemoryMode& mode = access.instruction->memory;
  const sim::Scope scope = atomic_scope(access);
  sim::blend(footprint.offsets, access.offsets, sim::kAllLanes);
  footprint.stamp = Stamp{
      .warp = warp_id(access.warp->block().index(), access.warp->index()),
      .time = ordering.now(),
      .is_paired =
          false,  // Left out, it would be read back from memory, which stalls every access.
      .observes = scope != sim::Scope::kNone ? mode.observes && mode.polls : mode.heeds_atomics,
      .site = access.site,
      .width_log = static_cast<uint32_t>(std::countr_zero(access.width)),
      .kind = access.kind,
      .scope = scope,
      .manner = manner};
  footprint.lanes = access.lanes;
  footprint.used_bytes = access.used_bytes;
  footprint.is_contiguous = access.is_contiguous;
}

class Races final : public AsyncRaces {
 public:
  explicit Races(const Context& context)
      : AsyncRaces(context),
        launch_(context.launch),
        has_fine_ordering_(launch_.program->has_fine_ordering),
        check_(racing_reads().dropped.empty() ? sim::vectorized<&check>()
                                              : check_apart_from_dropped),
        global_(context.global_watch, has_fine_ordering_) {}

  bool watches(sim::Space) const override { return true; }
  void on_access(const sim::WarpAccess& access) override { check_(*this, access); }

  void on_block_end(const sim::Block& block) override {
    AsyncRaces::on_block_end(block);
    map_fences_.end_block(block, global_.keeps_all_blocks());
    if (launch_.blocks() > 1) global_.end_block();
  }

  // In global memory, a bulk load counts as over at once, and so does the read of a tensor map.
  void on_bulk_range(const sim::BulkRange& range) override {
    if (!range.is_tensor_map) return check_bulk_range(range);
    sim::for_each_sector(range.offset, range.bytes, [&](uint64_t offset, uint32_t bytes) {
      check_bulk_range({range.who, range.kind, range.allocation, offset, bytes, nullptr, true});
    });
    if (range.allocation.kind == sim::Allocation::Kind::kConstant) return;
    const uint64_t address = range.allocation.address + range.offset;
    const std::optional<MissingMapFence> missing = map_fences_.check_use(
        range.who, state_of(range.who.warp.block()).ordering, address, writes_to_map(address));
    if (missing)
      note({range.who.site, range.who.site, range.allocation.address + 1}, 1,
           missing->write ? 1 : 0,
           [&] { return describe_missing_fence(*missing, range.who, address, narrator()); });
  }

  void on_tensor_map_fence(const sim::Culprits& who, const sim::MemoryMode& mode,
                           uint64_t address) override {
    Ordering& ordering = state_of(who.warp.block()).ordering;
    if (mode.releases) return map_fences_.release(who, mode.scope, ordering);
    map_fences_.acquire(who, mode.scope, ordering, address, writes_to_map(address));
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
    if (mode.fenced == sim::Fenced::kMbarrierInit) return fence_mbarrier_initializations(who);
    state_of(who.warp.block()).ordering.fence(who.warp.index(), who.lanes, mode);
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
  void check_bulk_range(const sim::BulkRange& range) {
    GlobalWatch::Target& target = global_.target(range.allocation);
    if (!target.must_record(range.writes())) return;
    const sim::Warp& warp = range.who.warp;
    const Ordering& ordering = state_of(warp.block()).ordering;
    const uint32_t start = range.offset % sim::kSectorBytes;
    const bool reduces = range.kind == sim::AccessKind::kAtomic;
    const Footprint footprint{
        .offsets = {},
        .stamp = {.warp = warp_id(warp.block().index(), warp.index()),
                  .time = ordering.now(),
                  .observes = !reduces,
                  .site = range.who.site,
                  .width_log = std::countr_zero(sim::kSectorBytes),
                  .kind = range.kind,
                  .scope = reduces ? sim::Scope::kDevice : sim::Scope::kNone,
                  .manner = range.is_tensor_map ? Manner::kPlain : Manner::kBulk},
        .lanes = range.who.lanes,
        .used_bytes = sim::low_bits(range.bytes) << start};
    global_.add(footprint, target, range.offset - start, ordering, conflicts_);
    const uint64_t object = range.allocation.address;
    for (const Conflict& conflict : std::exchange(conflicts_, {}))
      if (conflict.cause != Conflict::Cause::kNoProxyFence || !is_chosen_by_toolkit(range.who.site))
        note_race({footprint.stamp, conflict, sim::Space::kGlobal,
                   object + range.offset - start + conflict.offset, excuse_for(range, conflict)},
                  object);
  }

  std::vector<MapWrite> writes_to_map(uint64_t address) {
    std::vector<MapWrite> writes;
    const sim::Allocation* const allocation = launch_.memory->find(address);
    if (allocation == nullptr) return writes;
    for (uint32_t byte = 0; byte < sim::TensorMap::kBytes; byte += sim::kSectorBytes)
      global_.for_each_in_sector(*allocation, address - allocation->address + byte,
                                 [&](const Record& record) {
                                   if (!record.stamp.writes()) return;
                                   MapWrite& write = writes.emplace_back(MapWrite{record.stamp, 0});
                                   for (const uint32_t written : sim::Each(record.bytes))
                                     write.lanes |= record.lanes_at(written);
                                 });
    return writes;
  }

  static void check(Races& self, const sim::WarpAccess& access) {
    check_as(self, access, manner_of(access));
  }

  static void check_apart_from_dropped(Races& self, const sim::WarpAccess& access) {
    const Manner manner = manner_of(access);
    const WarpId warp = warp_id(access.warp->block().index(), access.warp->index());
    sim::LaneMask dropped = 0;
    for (const uint32_t lane : sim::Each(access.kind == sim::AccessKind::kLoad ? access.lanes : 0))
      if (self.racing_reads().dropped.contains(
              {warp, lane, access.site, access.base_address() + access.offsets[lane]}))
        dropped |= sim::lane_bit(lane);
    if (dropped == 0) return check_as(self, access, manner);
    sim::WarpAccess part = access;
    part.is_contiguous = false;
    part.lanes = access.lanes & ~dropped;
    if (part.lanes != 0) check_as(self, part, manner);
    part.lanes = dropped;
    check_as(self, part, Manner::kDropped);
  }

  static void check_as(Races& self, const sim::WarpAccess& access, Manner manner) {
    if (access.instruction->memory.role == sim::LoadRole::kSpeculated) return;
    BlockState& state = self.state_of(access.warp->block());
    if (access.space == sim::Space::kShared) {
      const bool is_local = access.owner == &access.warp->block();
      BlockState& home = is_local ? state : self.state_of(*access.owner);
      Footprint& footprint = home.shared.next_footprint();
      describe(access, manner, state.ordering, footprint);
      if (!is_local || !home.engines.empty()) self.check_ordinary_access(access, footprint.stamp);
      if (!home.copies.empty()) home.copies.find_conflicts(footprint, self.conflicts_);
      if (footprint.stamp.is_async()) home.copies.issue(footprint);
      home.shared.add(access.lowest, access.highest, state.ordering, self.conflicts_);
    } else if (GlobalWatch::Target& target = self.global_.target(*access.allocation);
               target.must_record(access.kind != sim::AccessKind::kLoad)) {
      if (access.instruction->memory.is_volatile && state.volatile_locks.follow(access))
        manner = Manner::kUnlock;
      Footprint footprint;
      describe(access, manner, state.ordering, footprint);
      self.global_.add(footprint, target, access.window, state.ordering, self.conflicts_);
    }
    if (!self.conflicts_.empty()) self.note_conflicts(access, manner, state);
    if (self.has_fine_ordering_ && atomic_scope(access) != sim::Scope::kNone)
      self.synchronise(access, state);
  }

  [[gnu::noinline]] void synchronise(const sim::WarpAccess& access, BlockState& state) {
    Locations& locations =
        access.space == sim::Space::kShared ? state_of(*access.owner).locations : locations_;
    const sim::MemoryMode& mode = access.instruction->memory;
    for (sim::LaneMask left = access.lanes; left != 0;) {
      const uint32_t offset = access.offsets[sim::first_lane(left)];
      const sim::LaneMask lanes = left & sim::lanes_equal_to(access.offsets, offset);
      left &= ~lanes;
      const uint64_t address = access.base_address() + offset;
      const auto found = locations.published.find(address);
      Published fresh;
      state.ordering.exchange(access.warp->index(), lanes, mode,
                              found == locations.published.end() ? fresh : found->second);
      if (!fresh.empty()) locations.published.emplace(address, std::move(fresh));
      if (mode.takes_lock && mode.observes)
        take_lock(access, sim::first_lane(lanes), locations.locks);
    }
  }

  void take_lock(const sim::WarpAccess& access, uint32_t lane, Locks& locks) {
    const sim::Warp& warp = *access.warp;
    const LockTaker taker{access.site, warp_id(warp.block().index(), warp.index()), lane,
                          access.instruction->memory.fence_after,
                          warp.row(access.instruction->input(1))[lane]};
    const uint64_t address = access.base_address() + access.offsets[lane];
    if (const auto lock = locks.take(address, taker, state_of(warp.block()).ordering))
      note({lock->careless.site, lock->other.site, 0}, 1, 0,
           [&] { return describe_unfenced_lock(*lock, access.space, address, narrator()); });
  }

  [[gnu::noinline]] void note_conflicts(const sim::WarpAccess& access, Manner manner,
                                        const BlockState& state) {
    Footprint footprint;
    describe(access, manner, state.ordering, footprint);
    for (const Conflict& conflict : conflicts_) {
      const Stamp& earlier = conflict.earlier;
      const bool is_weakly_ordered =
          state.ordering.unordered_lanes(earlier.warp, sim::lane_bit(conflict.earlier_lane),
                                         earlier.time, footprint.stamp.warp, conflict.lane,
                                         Reach::kProgress) == 0;
      const Race race{footprint.stamp,
                      conflict,
                      access.space,
                      access.base_address() + conflict.offset,
                      excuse_for(access, footprint.stamp, conflict),
                      is_weakly_ordered && !earlier.is_async()};
      if (exemptions_.covers(race)) continue;
      note_race(race, access.allocation != nullptr ? access.allocation->address : 0);
    }
    conflicts_.clear();
  }

  void note_race(const Race& race, uint64_t object) {
    const sim::Site own = race.later.site, other = race.conflict.earlier.site;
    // The witness that needs the strongest cure; then one that shows two different accesses.
    const uint64_t weight = (race.is_error() ? 8 : 0) + 2 * static_cast<uint64_t>(race.distance()) +
                            (other != own ? 1 : 0);
    const bool is_later_read = !race.later.writes();
    const Stamp& reader = is_later_read ? race.later : race.conflict.earlier;
    const bool may_be_dropped =
        race.is_error() && !reader.writes() && reader.manner != Manner::kBulk;
    const ReadKey read(reader.warp, is_later_read ? race.conflict.lane : race.conflict.earlier_lane,
                       reader.site, race.address);
    if (may_be_dropped) racing_reads().add(read, false);
    note({std::min(own, other), std::max(own, other), object}, 1, weight, [&] {
      if (may_be_dropped) racing_reads().add(read, true);
      return describe_race(race, narrator());
    });
  }

  const sim::Launch& launch_;
  bool has_fine_ordering_;
  decltype(&check) check_;
  GlobalHistory global_;
  Exemptions exemptions_{*launch_.program};
  Locations locations_;
  TensorMapFences map_fences_;
  std::vector<Conflict> conflicts_;
};

}  // namespace

std::unique_ptr<Analysis> make_races(const Context& context) {
  return std::make_unique<Races>(context);
}

}  // namespace smemkit::analysis
