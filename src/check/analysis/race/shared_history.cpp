#include "check/analysis/race/shared_history.hpp"

#include <algorithm>

#include "check/sim/vectorized.hpp"

namespace smemkit::analysis {
namespace {

constexpr size_t kMaxLoggedReads = 1 << 15;

}  // namespace

SharedHistory::SharedHistory(uint32_t shared_bytes, bool has_fine_ordering, bool outlasts_barriers)
    : enter_(sim::vectorized<&enter>()),
      region_shift_(std::max<uint32_t>(std::bit_width(shared_bytes / 64), 5)),
      unlogged_regions_(outlasts_barriers ? ~uint64_t{0} : 0),
      log_(16),
      history_(has_fine_ordering, Reach::kSharedMemory),
      lists_(shared_bytes / sim::kSectorBytes + 1) {}

void SharedHistory::clear() {
  written_regions_ = unlogged_regions_;
  logged_regions_ = logged_ = 0;
  for (const uint32_t sector : used_sectors_) lists_[sector] = {};
  used_sectors_.clear();
  history_.clear();
}

void SharedHistory::enter(SharedHistory& self, const Footprint& access, const Ordering& ordering,
                          std::vector<Conflict>& conflicts) {
  self.history_.add(access, ordering, conflicts, [&](uint32_t sector) -> History::List& {
    if (self.lists_[sector].bytes == 0) self.used_sectors_.push_back(sector);
    return self.lists_[sector];
  });
}

void SharedHistory::add_now(uint64_t regions, const Ordering& ordering,
                            std::vector<Conflict>& conflicts) {
  const Footprint& access = log_[logged_];
  if (access.stamp.writes()) {
    if ((regions & logged_regions_) != 0) enter_log(ordering);
    written_regions_ |= regions;
  }
  enter_(*this, access, ordering, conflicts);
}

// Nothing has been written where these reads lie, so they have no conflicts.
void SharedHistory::enter_log(const Ordering& ordering) {
  std::vector<Conflict> none;
  for (size_t i = 0; i < logged_; ++i) enter_(*this, log_[i], ordering, none);
  logged_regions_ = logged_ = 0;
}

void SharedHistory::make_room(const Ordering& ordering) {
  if (log_.size() == kMaxLoggedReads) return enter_log(ordering);
  log_.resize(2 * log_.size());
}

}  // namespace smemkit::analysis
