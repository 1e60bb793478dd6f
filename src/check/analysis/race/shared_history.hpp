// One block's accesses to shared memory since its last barrier.
#pragma once

#include <cstdint>
#include <vector>

#include "check/analysis/race/history.hpp"

namespace smemkit::analysis {

// Most reads fall between barriers with no write near them. Such reads are only logged, and enter
// the history if a write does come near before the next barrier.
class SharedHistory {
 public:
  // A history that outlasts barriers logs nothing, as accesses come from several orderings.
  SharedHistory(uint32_t shared_bytes, bool has_fine_ordering, bool outlasts_barriers);

  // Where to describe an access before passing it to `add`.
  Footprint& next_footprint() { return log_[logged_]; }

  // `lowest` and `highest` bound the offsets.
  void add(uint32_t lowest, uint32_t highest, const Ordering& ordering,
           std::vector<Conflict>& conflicts) {
    const uint64_t regions =
        (uint64_t{2} << (highest >> region_shift_)) - (uint64_t{1} << (lowest >> region_shift_));
    if (log_[logged_].stamp.writes() || (regions & written_regions_) != 0)
      return add_now(regions, ordering, conflicts);
    logged_regions_ |= regions;
    if (++logged_ == log_.size()) make_room(ordering);
  }

  // Calls visit(stamp, lanes) for the accesses to a chunk. These two need an empty log.
  template <class Visit>
  void for_each_in_chunk(uint32_t offset, uint32_t bytes, Visit visit) {
    history_.for_each(lists_[offset / sim::kSectorBytes], [&](const Record& record) {
      sim::LaneMask lanes = 0;
      for (const uint32_t byte : sim::Each(record.bytes & chunk_bytes(offset, bytes)))
        lanes |= record.lanes_at(byte);
      if (lanes != 0) visit(record.stamp, lanes);
    });
  }
  void forget_chunk(uint32_t offset, uint32_t bytes) {
    history_.forget(lists_[offset / sim::kSectorBytes], chunk_bytes(offset, bytes));
  }

  void clear();

 private:
  static uint32_t chunk_bytes(uint32_t offset, uint32_t bytes) {
    return sim::low_bits(bytes) << offset % sim::kSectorBytes;
  }

  void add_now(uint64_t regions, const Ordering& ordering, std::vector<Conflict>& conflicts);
  static void enter(SharedHistory& self, const Footprint& access, const Ordering& ordering,
                    std::vector<Conflict>& conflicts);
  void enter_log(const Ordering& ordering);
  void make_room(const Ordering& ordering);

  decltype(&enter) enter_;
  uint32_t region_shift_;  // shared memory is cut into at most 64 regions
  uint64_t unlogged_regions_;
  uint64_t written_regions_ = 0;
  uint64_t logged_regions_ = 0;
  size_t logged_ = 0;
  std::vector<Footprint> log_;
  History history_;
  std::vector<History::List> lists_;  // by sector
  std::vector<uint32_t> used_sectors_;
};

}  // namespace smemkit::analysis
