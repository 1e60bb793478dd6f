#include "check/analysis/race/history.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace smemkit::analysis {
namespace {

using Cause = Conflict::Cause;
using sim::AccessKind;
using sim::Each;
using sim::LaneMask;

// Where blocks synchronise with each other, a byte keeps this many readers from other blocks.
constexpr uint32_t kForeignRecordsKept = 16;

// PTX makes a volatile access a relaxed atomic, but only flags are meant that way. So a volatile
// write may meet polls and explicit atomics, and a volatile read of data any write but a volatile.
bool volatile_tolerates(const Stamp& access, const Stamp& other) {
  if (!access.is_volatile()) return true;
  return !other.is_volatile() &&
         (!access.writes() || other.kind != AccessKind::kAtomic || other.observes);
}

bool are_both_atomic(const Stamp& old, const Stamp& fresh, const Ordering& ordering) {
  return old.is_atomic() && fresh.is_atomic() &&
         std::min(old.scope, fresh.scope) >= ordering.distance_to(old.warp) &&
         (old.width_log == fresh.width_log ||
          (old.kind == AccessKind::kAtomic && fresh.kind == AccessKind::kAtomic));
}

// Whether the two would race with just the same accesses.
bool are_alike(const Stamp& a, const Stamp& b) {
  if (a.kind != b.kind || a.scope != b.scope) return false;
  if (!a.is_atomic()) return (a.manner == Manner::kDropped) == (b.manner == Manner::kDropped);
  return a.width_log == b.width_log && a.manner == b.manner && a.observes == b.observes;
}

// Whether every thread of `old` is one of `fresh`, for the bytes that they share.
bool is_by_same_threads(const Record& old, const Record& fresh, uint32_t overlap) {
  if (old.stamp.warp != fresh.stamp.warp) return false;
  if (old.stamp.is_paired && fresh.stamp.is_paired && old.stamp.width_log == fresh.stamp.width_log)
    return old.lanes == fresh.lanes;
  const uint32_t first = std::countr_zero(overlap), last = std::bit_width(overlap) - 1;
  return ((old.lanes_at(first) & ~fresh.lanes_at(first)) |
          (old.lanes_at(last) & ~fresh.lanes_at(last))) == 0 &&
         (old.lanes_at(first) == old.lanes_at(last) || !fresh.stamp.is_paired);
}

// How an earlier record stands to the present one.
struct Relation {
  uint32_t overlap;  // the bytes that both touch
  bool is_ordered;   // by barriers alone
  bool is_repeat;    // by the same threads
};

// Finds a record's conflicts with those of its list, which it must meet newest first.
class Judge {
 public:
  Judge(const Record& fresh, uint32_t sector, const Ordering& ordering, Reach reach,
        std::vector<Conflict>& conflicts)
      : fresh_(fresh), sector_(sector), ordering_(ordering), reach_(reach), conflicts_(conflicts) {}

  // Returns the bytes that are unordered.
  uint32_t judge(const Record& old, const Relation& relation) {
    const Stamp& stamp = fresh_.stamp;
    if (old.stamp.is_observer() && may_be_excused()) note_observed(old, relation);
    if (!stamp.writes() && !old.stamp.writes()) return 0;
    const bool is_one_thread =
        relation.is_repeat && (stamp.is_paired || std::has_single_bit(fresh_.lanes));
    const uint32_t racing =
        relation.is_ordered || is_one_thread
            ? 0
            : find_unordered(old, relation.overlap & must_be_ordered(old.stamp));
    if (old.stamp.kind == AccessKind::kAtomic && stamp.kind == AccessKind::kAtomic) return racing;
    if (old.stamp.writes() && (old.stamp.manner == Manner::kBulk || stamp.manner == Manner::kBulk ||
                               stamp.manner == Manner::kReadOnly))
      find_incoherent(old, relation.overlap & ~racing);
    return racing;
  }

 private:
  bool heeds_atomics() const { return !fresh_.stamp.is_atomic() && fresh_.stamp.observes; }
  bool may_be_excused() const {
    const Stamp& stamp = fresh_.stamp;
    return heeds_atomics() || stamp.is_volatile() ||
           (stamp.kind == AccessKind::kAtomic && !stamp.observes);
  }

  // Of the sector's bytes.
  uint32_t must_be_ordered(const Stamp& old) const {
    const Stamp& stamp = fresh_.stamp;
    if (!are_both_atomic(old, stamp, ordering_))
      return heeds_atomics() && old.is_atomic() && old.writes() ? ~observed_ : ~0U;
    if (volatile_tolerates(old, stamp) && volatile_tolerates(stamp, old)) return 0;
    return old.manner == Manner::kUnlock && stamp.writes() ? ~0U : ~observed_;
  }

  // Calls visit(first byte, its element's bytes, a fresh lane), in parts of `bytes` in which
  // neither record changes lanes.
  template <class Visit>
  void for_each_lane(const Record& old, uint32_t bytes, Visit visit) const {
    const uint32_t width = std::min(old.stamp.width(), fresh_.stamp.width());
    while (bytes != 0) {
      const uint32_t byte = std::countr_zero(bytes);
      const uint32_t element = bytes & sim::low_bits(width) << (byte & ~(width - 1));
      bytes &= ~element;
      for (const uint32_t lane : Each(fresh_.lanes_at(byte))) visit(byte, element, lane);
    }
  }

  LaneMask unordered_lanes(const Record& old, uint32_t byte, uint32_t lane, Reach reach) const {
    return ordering_.unordered_lanes(old.stamp.warp, old.lanes_at(byte), old.stamp.time,
                                     fresh_.stamp.warp, lane, reach);
  }

  void add(const Record& old, LaneMask old_lanes, uint32_t element, uint32_t lane, Cause cause) {
    conflicts_.push_back({old.stamp, sim::first_lane(old_lanes), lane,
                          sector_ * sim::kSectorBytes + std::countr_zero(element),
                          sim::count_lanes(element), cause});
  }

  uint32_t find_unordered(const Record& old, uint32_t bytes) {
    uint32_t racing = 0;
    for_each_lane(old, bytes, [&](uint32_t byte, uint32_t element, uint32_t lane) {
      const LaneMask unordered = unordered_lanes(old, byte, lane, reach_);
      if (unordered == 0) return;
      racing |= element;
      add(old, unordered, element, lane, Cause::kUnordered);
    });
    return racing;
  }

  // An atomic read comes after the atomic writes that it saw, and so does what acts on that read.
  void note_observed(const Record& old, const Relation& relation) {
    uint32_t bytes = relation.overlap & ~observed_;
    for_each_lane(old, relation.is_ordered ? 0 : bytes,
                  [&](uint32_t byte, uint32_t element, uint32_t lane) {
                    if (unordered_lanes(old, byte, lane, reach_) == old.lanes_at(byte))
                      bytes &= ~element;
                  });
    observed_ |= bytes;
  }

  // Why a lane may miss a write although it comes after the writing thread.
  std::optional<Cause> incoherence(const Record& old, uint32_t byte, uint32_t lane) const {
    const auto has_passed = [&](Track track) {
      const Milestone end =
          end_of_bulk_store(old.stamp.warp, sim::first_lane(old.lanes), old.stamp.time, track);
      return ordering_.lanes_before(end, reach_, index_of(fresh_.stamp.warp),
                                    sim::lane_bit(lane)) == 0;
    };
    if (fresh_.stamp.manner == Manner::kReadOnly) return Cause::kReadOnlyLoad;
    if (old.stamp.manner == Manner::kBulk) {
      if (has_passed(Track::kBulkDestinations)) return std::nullopt;
      return has_passed(Track::kBulkSources) ? Cause::kStoreNotWritten : Cause::kStoreInFlight;
    }
    if (unordered_lanes(old, byte, lane, Reach::kBothProxies) == 0) return std::nullopt;
    return Cause::kNoProxyFence;
  }

  void find_incoherent(const Record& old, uint32_t bytes) {
    for_each_lane(old, bytes, [&](uint32_t byte, uint32_t element, uint32_t lane) {
      if (const std::optional<Cause> cause = incoherence(old, byte, lane))
        add(old, old.lanes_at(byte), element, lane, *cause);
    });
  }

  const Record& fresh_;
  uint32_t sector_;
  const Ordering& ordering_;
  Reach reach_;
  std::vector<Conflict>& conflicts_;
  uint32_t observed_ = 0;  // bytes whose older atomic writes the fresh threads have seen
};

// Takes from a list's records, newest first, the bytes that a fresh access makes redundant.
class Pruner {
 public:
  Pruner(const Stamp& fresh, const Ordering& ordering, bool has_fine_ordering)
      : fresh_(fresh), ordering_(ordering), has_fine_ordering_(has_fine_ordering) {}

  void prune(Record& old, const Relation& relation, uint32_t racing) {
    // Without the read that saw it, a write that follows from this one would seem unordered.
    if (has_lost_observer_ && old.stamp.manner == Manner::kVolatile)
      old.stamp.manner = Manner::kPlain;
    if (fresh_.writes() && !fresh_.is_atomic()) {
      old.bytes &= ~relation.overlap | kept_when_overwritten(old.stamp, racing);
    } else if (are_alike(old.stamp, fresh_)) {
      const uint32_t lost = relation.overlap & stood_for(old.stamp, relation);
      old.bytes &= ~lost;
      has_lost_observer_ |= lost != 0 && old.stamp.is_observer() && !relation.is_repeat;
    }
  }

 private:
  uint32_t kept_when_overwritten(const Stamp& old, uint32_t racing) {
    if (old.kind != AccessKind::kStore) return old.kind == AccessKind::kLoad ? racing : 0;
    // These two may have stored equal values, and the next store another.
    uint32_t& kept = racing_stores_[ordering_.is_own(old.warp) + (old.warp == fresh_.warp)];
    return racing & ~std::exchange(kept, kept | racing);
  }

  // The bytes in which newer records stand for an alike one.
  uint32_t stood_for(const Stamp& old, const Relation& relation) {
    // A bulk reduction may still be in flight when another thread's later one is over.
    const bool is_over = relation.is_ordered && !(old.manner == Manner::kBulk && old.writes());
    if (is_over || relation.is_repeat) return ~0U;
    const bool is_own = ordering_.is_own(old.warp);
    if (has_fine_ordering_) return !is_own && ++foreign_records_ > kForeignRecordsKept ? ~0U : 0;
    if (old.warp == fresh_.warp) return 0;
    return std::exchange(witnessed_[is_own], witnessed_[is_own] | relation.overlap);
  }

  const Stamp& fresh_;
  const Ordering& ordering_;
  bool has_fine_ordering_;
  bool has_lost_observer_ = false;
  uint32_t foreign_records_ = 0;
  // Bytes that a record of another warp has: in another block, and in this one.
  std::array<uint32_t, 2> witnessed_{};
  // Bytes for which one is kept: of another block, of another warp, and of this one.
  std::array<uint32_t, 3> racing_stores_{};
};

}  // namespace

void History::grow() { chunks_.push_back(std::make_unique_for_overwrite<Record[]>(kChunkRecords)); }

void History::forget(List& list, uint32_t bytes) {
  for (uint32_t* link = &list.newest; *link != 0; link = step_over(link)) at(*link).bytes &= ~bytes;
}

void History::check(List& list, const Record& record, uint32_t sector, const Ordering& ordering,
                    std::vector<Conflict>& conflicts) {
  const Stamp& stamp = record.stamp;
  if (stamp.writes() && (!stamp.is_atomic() || stamp.is_volatile()) && !stamp.is_paired)
    for (const uint32_t lane : Each(record.lanes & (record.lanes - 1)))
      conflicts.push_back({stamp, sim::first_lane(record.lanes), lane,
                           sector * sim::kSectorBytes + std::countr_zero(record.bytes),
                           stamp.width()});

  Judge judge(record, sector, ordering, reach_, conflicts);
  Pruner pruner(stamp, ordering, has_fine_ordering_);
  for (uint32_t* link = &list.newest; *link != 0;) {
    Record& old = at(*link);
    if (const uint32_t overlap = old.bytes & record.bytes; overlap != 0) {
      const Relation relation{
          overlap, ordering.precedes_warp(old.stamp.warp, old.stamp.time, stamp.warp, stamp.time),
          is_by_same_threads(old, record, overlap)};
      pruner.prune(old, relation, judge.judge(old, relation));
    }
    link = step_over(link);
  }
}

}  // namespace smemkit::analysis
