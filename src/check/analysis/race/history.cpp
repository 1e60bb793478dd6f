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
  if (access.manner != Manner::kVolatile) return true;
  return other.manner != Manner::kVolatile &&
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

// The bytes that an earlier record and the present one both touch.
struct Overlap {
  const Record& old;
  const Record& fresh;
  uint32_t sector;
  const Ordering& ordering;
  Reach reach;

  // Calls visit(first byte, its element's bytes, a fresh lane), in parts of `bytes` in which
  // neither record changes lanes.
  template <class Visit>
  void for_each_lane(uint32_t bytes, Visit visit) const {
    const uint32_t width = std::min(old.stamp.width(), fresh.stamp.width());
    while (bytes != 0) {
      const uint32_t byte = std::countr_zero(bytes);
      const uint32_t element = bytes & sim::low_bits(width) << (byte & ~(width - 1));
      bytes &= ~element;
      for (const uint32_t lane : Each(fresh.lanes_at(byte))) visit(byte, element, lane);
    }
  }

  LaneMask unordered_lanes(uint32_t byte, uint32_t lane, Reach needed) const {
    return ordering.unordered_lanes(old.stamp.warp, old.lanes_at(byte), old.stamp.time,
                                    fresh.stamp.warp, lane, needed);
  }

  Conflict conflict(uint32_t byte, uint32_t element, uint32_t lane, LaneMask earlier_lanes,
                    Cause cause) const {
    return {old.stamp,
            sim::first_lane(earlier_lanes),
            lane,
            sector * sim::kSectorBytes + byte,
            sim::count_lanes(element),
            cause};
  }

  // Returns the bytes that race.
  uint32_t find_unordered(uint32_t bytes, std::vector<Conflict>& conflicts) const {
    uint32_t racing = 0;
    for_each_lane(bytes, [&](uint32_t byte, uint32_t element, uint32_t lane) {
      const LaneMask unordered = unordered_lanes(byte, lane, reach);
      if (unordered == 0) return;
      racing |= element;
      conflicts.push_back(conflict(byte, element, lane, unordered, Cause::kUnordered));
    });
    return racing;
  }

  // An atomic read comes after the atomic writes that it saw, and so does what acts on that read.
  uint32_t observed_bytes(uint32_t bytes) const {
    uint32_t observed = bytes;
    for_each_lane(bytes, [&](uint32_t byte, uint32_t element, uint32_t lane) {
      if (unordered_lanes(byte, lane, reach) == old.lanes_at(byte)) observed &= ~element;
    });
    return observed;
  }

  // Why a lane may miss a write although it comes after the writing thread.
  std::optional<Cause> incoherence(uint32_t byte, uint32_t lane) const {
    const auto has_passed = [&](Track track) {
      const Milestone end =
          end_of_bulk_store(old.stamp.warp, sim::first_lane(old.lanes), old.stamp.time, track);
      return ordering.lanes_before(end, reach, index_of(fresh.stamp.warp), sim::lane_bit(lane)) ==
             0;
    };
    if (fresh.stamp.manner == Manner::kReadOnly) return Cause::kReadOnlyLoad;
    if (old.stamp.manner == Manner::kBulk) {
      if (has_passed(Track::kBulkDestinations)) return std::nullopt;
      return has_passed(Track::kBulkSources) ? Cause::kStoreNotWritten : Cause::kStoreInFlight;
    }
    if (unordered_lanes(byte, lane, Reach::kBothProxies) == 0) return std::nullopt;
    return Cause::kNoProxyFence;
  }

  void find_incoherent(uint32_t bytes, std::vector<Conflict>& conflicts) const {
    for_each_lane(bytes, [&](uint32_t byte, uint32_t element, uint32_t lane) {
      if (const std::optional<Cause> cause = incoherence(byte, lane))
        conflicts.push_back(conflict(byte, element, lane, old.lanes_at(byte), *cause));
    });
  }
};

}  // namespace

void History::grow() { chunks_.push_back(std::make_unique_for_overwrite<Record[]>(kChunkRecords)); }

void History::forget(List& list, uint32_t bytes) {
  for (uint32_t* link = &list.newest; *link != 0; link = step_over(link)) at(*link).bytes &= ~bytes;
}

void History::check(List& list, const Record& record, uint32_t sector, const Ordering& ordering,
                    std::vector<Conflict>& conflicts) {
  const Stamp& stamp = record.stamp;
  const bool overwrites = stamp.writes() && !stamp.is_atomic();
  const bool heeds_atomics = !stamp.is_atomic() && stamp.observes;
  const bool may_be_excused = heeds_atomics || stamp.manner == Manner::kVolatile ||
                              (stamp.kind == AccessKind::kAtomic && !stamp.observes);
  const bool bypasses_caches = stamp.manner == Manner::kReadOnly || stamp.manner == Manner::kBulk;
  if ((overwrites || (stamp.writes() && stamp.manner == Manner::kVolatile)) && !stamp.is_paired)
    for (const uint32_t lane : Each(record.lanes & (record.lanes - 1)))
      conflicts.push_back({stamp, sim::first_lane(record.lanes), lane,
                           sector * sim::kSectorBytes + std::countr_zero(record.bytes),
                           stamp.width()});

  uint32_t observed = 0, foreign_records = 0;
  bool has_lost_observer = false;
  std::array<uint32_t, 2>
      witnessed{};  // by a record of another warp: in another block, in this one
  // Bytes for which one is kept: of another block, of another warp, and of this one.
  std::array<uint32_t, 3> racing_stores{};
  for (uint32_t* link = &list.newest; *link != 0;) {  // newest first
    Record& old = at(*link);
    const uint32_t overlap = old.bytes & record.bytes;
    if (overlap == 0) {
      link = &old.next;
      continue;
    }
    const bool is_ordered =
        ordering.precedes_warp(old.stamp.warp, old.stamp.time, stamp.warp, stamp.time);
    const bool is_repeat = is_by_same_threads(old, record, overlap);
    const bool is_one_thread = is_repeat && (stamp.is_paired || std::has_single_bit(record.lanes));
    const Overlap both{old, record, sector, ordering, reach_};
    // Without the read that saw it, a write that follows from this one would seem unordered.
    if (has_lost_observer && old.stamp.manner == Manner::kVolatile)
      old.stamp.manner = Manner::kPlain;
    const bool is_observer = old.stamp.is_atomic() && old.stamp.observes;
    if (is_observer && (overlap & ~observed) != 0 && may_be_excused)
      observed |= is_ordered ? overlap : both.observed_bytes(overlap);
    uint32_t racing = 0;
    if (!is_ordered && !is_one_thread && (stamp.writes() || old.stamp.writes())) {
      if (!are_both_atomic(old.stamp, stamp, ordering)) {
        const bool is_excusable = heeds_atomics && old.stamp.is_atomic() && old.stamp.writes();
        racing = both.find_unordered(overlap & ~(is_excusable ? observed : 0), conflicts);
      } else if (!volatile_tolerates(old.stamp, stamp) || !volatile_tolerates(stamp, old.stamp)) {
        racing = both.find_unordered(overlap & ~observed, conflicts);
      }
    }
    if (old.stamp.writes() && (bypasses_caches || old.stamp.manner == Manner::kBulk))
      both.find_incoherent(overlap & ~racing, conflicts);

    if (overwrites && old.stamp.kind == AccessKind::kStore) {
      // These two may have stored equal values, and the next store another.
      uint32_t& kept =
          racing_stores[ordering.is_own(old.stamp.warp) + (old.stamp.warp == stamp.warp)];
      old.bytes &= ~overlap | (racing & ~std::exchange(kept, kept | racing));
    } else if (overwrites) {
      old.bytes &= ~overlap | (old.stamp.kind == AccessKind::kLoad ? racing : 0);
    } else if (are_alike(old.stamp, stamp)) {
      const bool is_own = ordering.is_own(old.stamp.warp);
      const uint32_t bytes_before = old.bytes;
      if (is_ordered || is_repeat ||
          (has_fine_ordering_ && !is_own && ++foreign_records > kForeignRecordsKept)) {
        old.bytes &= ~overlap;
      } else if (!has_fine_ordering_ && old.stamp.warp != stamp.warp) {
        old.bytes &= ~(overlap & std::exchange(witnessed[is_own], witnessed[is_own] | overlap));
      }
      has_lost_observer |= is_observer && !is_repeat && old.bytes != bytes_before;
    }
    link = step_over(link);
  }
}

}  // namespace smemkit::analysis
