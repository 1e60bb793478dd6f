// Sees the host's accesses to managed, pinned and registered memory that queued work still owns.
// Pages with such bytes are protected; an access to one is checked, and then let through.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "check/analysis/streams/work.hpp"
#include "check/device/page_faults.hpp"
#include "check/device/page_protection.hpp"

namespace smemkit::device {

struct Device;

class HostGuard final : public FaultListener {
 public:
  explicit HostGuard(Device& device) : device_(device) {}

  // Whether any guard has memory to look after. Needs no lock, and no device.
  static bool is_active() { return is_active_.load(std::memory_order_relaxed); }

  // All take allocations that lie on the host.
  void add(const sim::Allocation& allocation) { guarded(allocation); }
  void close_for(const analysis::streams::Touch& touch);
  // After work has been retired.
  void reopen(const sim::Allocation& allocation);
  // Before it is freed. Managed and pinned memory then stays closed for a while.
  void release(const sim::Allocation& allocation, const analysis::HostSite& site);

  // The device reaches registered memory at the host's addresses, so that is open while it works.
  void begin_device_work();
  void end_device_work();
  // Registered memory may share its first and last page with anything, so those are not protected.
  // Instead, this finds the host's writes to them, by comparing.
  void look_at_edges();

  // The kernel fails a system call on a protected page, so one opens its buffer while it lasts.
  // These two take the device's lock themselves, and only for memory that is guarded.
  bool begin_system_call(Range addresses);
  void end_system_call(Range addresses, uint64_t bytes_moved, bool writes);

  Answer on_fault(uint64_t address, bool writes) override;
  void on_stepped() override;

 private:
  // Bytes as they were, so that a write to them shows.
  struct Snapshot {
    uint64_t offset;
    std::vector<std::byte> bytes;
  };
  struct Guarded {
    const sim::Allocation* allocation;
    ClosedPages owned;
    PageProtection protection;
    std::map<uint64_t, uint32_t> steps;  // by page, since the device last touched the allocation
    OffsetSet abandoned;                 // pages that have used up their steps
    std::vector<Snapshot> edges;
    analysis::HostSite freed_at;
  };
  struct Step {
    Guarded* guarded;
    uint64_t page;
    analysis::HostSite site;
    Snapshot after_first_byte;  // of a write
  };

  Guarded& guarded(const sim::Allocation& allocation);
  Guarded* find(uint64_t address);
  void erase(Guarded& guarded);
  void apply(Guarded& guarded);
  static Snapshot snapshot(const sim::Allocation& allocation, Range offsets);
  static OffsetSet changes(const sim::Allocation& allocation, const Snapshot& snapshot);
  Answer step_over(Guarded& guarded, uint64_t address, bool writes);

  static inline std::atomic<bool> is_active_ = false;

  Device& device_;
  // Changes under both locks, so that either is enough to look.
  std::map<uint64_t, Guarded> by_address_;
  std::recursive_mutex address_mutex_;
  std::set<uint64_t> owned_registrations_;  // by address
  std::deque<uint64_t> freed_;
  std::list<Range> in_system_calls_;  // pages
  bool is_device_working_ = false;
  size_t protected_ranges_ = 0;
  std::vector<Step> steps_;  // of the one instruction that is being let through
  uint64_t total_steps_ = 0;
};

}  // namespace smemkit::device
