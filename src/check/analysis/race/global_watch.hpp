// Decides, for a whole launch, how little of its global traffic must be recorded. It starts from
// two hopes that nearly always hold, and throws Rerun when one fails:
// - an allocation that is read before anybody writes it is never written, so its reads need no
// record;
// - if blocks are taken as independent, none touches what another writes, so of a finished block
//   only two bits per byte need be kept.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <span>

#include "check/sim/global_memory.hpp"

namespace smemkit::analysis {

struct WatchPlan {
  bool keeps_all_blocks = false;  // they then run in order, on one thread
  bool watches_everything = false;
  std::set<const sim::Allocation*> watched;
};

// The launch must be undone and run again by this plan.
struct Rerun {
  WatchPlan plan;
};

// A bit for each byte of a sector.
struct Touched {
  uint32_t read = 0;
  uint32_t written = 0;
};

inline constexpr uint32_t kPageSectors = 16;

class GlobalWatch {
 public:
  // All members are thread-safe.
  class Target {
   public:
    Target(const sim::Allocation& allocation, const WatchPlan& plan);

    const sim::Allocation& allocation() const { return allocation_; }

    bool must_record(bool is_write) {
      const uint8_t state = state_.load(std::memory_order_relaxed);
      if (state == kWatched) return true;
      return (is_write || state != kReadUnrecorded) && settle(is_write);
    }

    // Adds what a finished block did to some sectors that share a page of kPageSectors.
    void add_finished(uint64_t first_sector, std::span<const Touched> sectors);

   private:
    enum : uint8_t { kUntouched, kReadUnrecorded, kWatched };
    bool settle(bool is_write);

    const sim::Allocation& allocation_;
    const WatchPlan& plan_;
    std::atomic<uint8_t> state_;
    sim::ZeroedArray<Touched> sectors_;
    struct alignas(64) Stripe {
      std::mutex mutex;
    };
    std::array<Stripe, 31> stripes_;
  };

  explicit GlobalWatch(WatchPlan plan) : plan_(std::move(plan)) {}

  const WatchPlan& plan() const { return plan_; }
  Target& target(const sim::Allocation& allocation);

 private:
  WatchPlan plan_;
  std::mutex mutex_;
  std::map<const sim::Allocation*, Target> targets_;
};

}  // namespace smemkit::analysis
