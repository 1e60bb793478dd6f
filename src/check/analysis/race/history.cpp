#include "check/analysis/race/history.hpp"

#include <algorithm>
#include <utility>

namespace smemkit::analysis {
namespace {

using sim::AccessKind;
using sim::Each;
using sim::LaneMask;

// Where blocks synchronise with each other, a byte keeps this many readers from other blocks.
constexpr uint32_t kForeignRecordsKept = 16;

bool are_both_atomic(const Stamp& a, const Stamp& b) {
  if (!a.is_atomic() || !b.is_atomic()) return false;
  const bool in_scope = block_of(a.warp) == block_of(b.warp) ||
                        (a.scope == sim::Scope::kDevice && b.scope == sim::Scope::kDevice);
  return in_scope && (a.width_log == b.width_log ||
                      (a.kind == AccessKind::kAtomic && b.kind == AccessKind::kAtomic));
}

// Whether the two would race with just the same accesses.
bool are_alike(const Stamp& a, const Stamp& b) {
  return a.writes() == b.writes() && a.scope == b.scope &&
         (!a.is_atomic() || a.width_log == b.width_log);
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

// Calls visit(first byte, number of bytes) for the parts of `overlap` in which neither record
// changes lanes.
template <class Visit>
void for_each_element(const Record& old, const Record& fresh, uint32_t overlap, Visit visit) {
  const uint32_t width = std::min(old.stamp.width(), fresh.stamp.width());
  while (overlap != 0) {
    const uint32_t byte = std::countr_zero(overlap);
    const uint32_t element = overlap & sim::low_bits(width) << (byte & ~(width - 1));
    overlap &= ~element;
    visit(byte, element);
  }
}

// Returns the bytes that race.
uint32_t find_conflicts(const Record& old, const Record& fresh, uint32_t overlap, uint32_t sector,
                        const Ordering& ordering, std::vector<Conflict>& conflicts) {
  uint32_t racing = 0;
  for_each_element(old, fresh, overlap, [&](uint32_t byte, uint32_t element) {
    for (const uint32_t lane : Each(fresh.lanes_at(byte))) {
      const LaneMask unordered = ordering.unordered_lanes(old.stamp.warp, old.lanes_at(byte),
                                                          old.stamp.time, fresh.stamp.warp, lane);
      if (unordered == 0) continue;
      racing |= element;
      conflicts.push_back({old.stamp, sim::first_lane(unordered), lane,
                           sector * sim::kSectorBytes + byte, sim::count_lanes(element)});
    }
  });
  return racing;
}

// An atomic read comes after the atomic writes that it saw, and so does what acts on that read.
uint32_t observed_bytes(const Record& old, const Record& fresh, uint32_t overlap,
                        const Ordering& ordering) {
  uint32_t observed = 0;
  for_each_element(old, fresh, overlap, [&](uint32_t byte, uint32_t element) {
    for (const uint32_t lane : Each(fresh.lanes_at(byte)))
      if (ordering.unordered_lanes(old.stamp.warp, old.lanes_at(byte), old.stamp.time,
                                   fresh.stamp.warp, lane) == old.lanes_at(byte))
        return;
    observed |= element;
  });
  return observed;
}

}  // namespace

void History::grow() { chunks_.push_back(std::make_unique_for_overwrite<Record[]>(kChunkRecords)); }

void History::forget(List& list, uint32_t bytes) {
  for (uint32_t* link = &list.newest; *link != 0; link = step_over(link)) at(*link).bytes &= ~bytes;
}

void History::check(List& list, const Record& record, uint32_t sector, const Ordering& ordering,
                    std::vector<Conflict>& conflicts) {
  const Stamp& stamp = record.stamp;
  const bool overwrites = stamp.writes() && !stamp.is_atomic();
  if (overwrites && !stamp.is_paired)
    for (const uint32_t lane : Each(record.lanes & (record.lanes - 1)))
      conflicts.push_back({stamp, sim::first_lane(record.lanes), lane,
                           sector * sim::kSectorBytes + std::countr_zero(record.bytes),
                           stamp.width()});

  uint32_t observed = 0, foreign_records = 0;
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
    if (old.stamp.is_atomic() && old.stamp.observes && !stamp.is_atomic() && stamp.observes)
      observed |= is_ordered ? overlap : observed_bytes(old, record, overlap, ordering);
    uint32_t racing = 0;
    if (!is_ordered && !is_one_thread && (stamp.writes() || old.stamp.writes()) &&
        !are_both_atomic(old.stamp, stamp)) {
      const uint32_t excused = old.stamp.is_atomic() && old.stamp.writes() ? observed : 0;
      racing = find_conflicts(old, record, overlap & ~excused, sector, ordering, conflicts);
    }

    if (overwrites && old.stamp.kind == AccessKind::kStore) {
      // These two may have stored equal values, and the next store another.
      uint32_t& kept =
          racing_stores[ordering.is_own(old.stamp.warp) + (old.stamp.warp == stamp.warp)];
      old.bytes &= ~overlap | (racing & ~std::exchange(kept, kept | racing));
    } else if (overwrites) {
      old.bytes &= ~overlap | (old.stamp.kind == AccessKind::kLoad ? racing : 0);
    } else if (are_alike(old.stamp, stamp)) {
      const bool is_own = ordering.is_own(old.stamp.warp);
      if (is_ordered || is_repeat ||
          (has_fine_ordering_ && !is_own && ++foreign_records > kForeignRecordsKept)) {
        old.bytes &= ~overlap;
      } else if (!has_fine_ordering_ && old.stamp.warp != stamp.warp) {
        old.bytes &= ~(overlap & std::exchange(witnessed[is_own], witnessed[is_own] | overlap));
      }
    }
    link = step_over(link);
  }
}

}  // namespace smemkit::analysis
