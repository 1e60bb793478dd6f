#include "check/analysis/race/global_watch.hpp"

namespace smemkit::analysis {
namespace {

// Bounds how often a launch is run again.
constexpr size_t kMaxWatchedOneByOne = 2;

}  // namespace

GlobalWatch::Target::Target(const sim::Allocation& allocation, const WatchPlan& plan)
    : allocation_(allocation),
      plan_(plan),
      state_(plan.watches_everything || plan.watched.contains(&allocation) ? kWatched : kUntouched),
      sectors_(plan.keeps_all_blocks ? 0 : allocation.size / sim::kSectorBytes + kPageSectors) {}

bool GlobalWatch::Target::settle(bool is_write) {
  uint8_t state = kUntouched;
  if (state_.compare_exchange_strong(state, is_write ? kWatched : kReadUnrecorded)) return is_write;
  if (state == kWatched || !is_write) return state == kWatched;
  WatchPlan plan = plan_;
  plan.watched.insert(&allocation_);
  plan.watches_everything = plan.watched.size() > kMaxWatchedOneByOne;
  throw Rerun{plan};
}

void GlobalWatch::Target::add_finished(uint64_t first_sector, std::span<const Touched> sectors) {
  const std::lock_guard lock(stripes_[first_sector / kPageSectors % stripes_.size()].mutex);
  uint32_t clashes = 0;
  for (Touched* others = &sectors_[first_sector]; const Touched& own : sectors) {
    clashes |= (others->written & (own.read | own.written)) | (others->read & own.written);
    *others = {others->read | own.read, others->written | own.written};
    ++others;
  }
  if (clashes == 0) return;
  WatchPlan plan = plan_;
  plan.keeps_all_blocks = true;
  throw Rerun{plan};
}

GlobalWatch::Target& GlobalWatch::target(const sim::Allocation& allocation) {
  const std::lock_guard lock(mutex_);
  return targets_.try_emplace(&allocation, allocation, plan_).first->second;
}

}  // namespace smemkit::analysis
