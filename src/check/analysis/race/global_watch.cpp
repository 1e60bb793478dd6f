#include "check/analysis/race/global_watch.hpp"

namespace smemkit::analysis {
namespace {

// Bounds how often a launch is run again.
constexpr size_t kMaxWatchedOneByOne = 2;

}  // namespace

GlobalWatch::Target::Target(const sim::Allocation& allocation, const WatchPlan& plan)
    : allocation_(allocation),
      plan_(plan),
      state_(plan.watches_everything || plan.watched.contains(&allocation) ? kWatched
                                                                           : kUntouched) {}

bool GlobalWatch::Target::settle(bool is_write) {
  uint8_t state = kUntouched;
  if (state_.compare_exchange_strong(state, is_write ? kWatched : kReadUnrecorded)) return is_write;
  if (state == kWatched || !is_write) return state == kWatched;
  WatchPlan plan = plan_;
  plan.watched.insert(&allocation_);
  plan.watches_everything = plan.watched.size() > kMaxWatchedOneByOne;
  throw Rerun{plan};
}

void GlobalWatch::Target::add_finished(uint64_t sector, uint32_t read, uint32_t written) {
  std::call_once(sectors_made_, [&] {
    sectors_ = sim::ZeroedArray<uint64_t>(allocation_.size / sim::kSectorBytes + 1);
  });
  const uint64_t others = std::atomic_ref(sectors_[sector])
                              .fetch_or(uint64_t{written} << 32 | read, std::memory_order_relaxed);
  if (((others >> 32 & (read | written)) | (others & written)) == 0) return;
  WatchPlan plan = plan_;
  plan.keeps_all_blocks = true;
  throw Rerun{plan};
}

GlobalWatch::Target& GlobalWatch::target(const sim::Allocation& allocation) {
  const std::lock_guard lock(mutex_);
  return targets_.try_emplace(&allocation, allocation, plan_).first->second;
}

}  // namespace smemkit::analysis
