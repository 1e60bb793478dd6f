#include "check/device/host_guard.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "check/analysis/streams/stream_finding.hpp"
#include "check/device/device.hpp"

namespace smemkit::device {
namespace {

using analysis::HostSite;
using sim::kHostPageBytes;

constexpr size_t kMaxProtectedRanges = 8192;
constexpr size_t kGuardedFrees = 256;
static_assert(kGuardedFrees < sim::kRestingHostAllocations);

// Letting an access through takes two signals, so a page is left open after this many. That is
// enough to walk over all of it, until the program has taken many steps in all.
constexpr uint32_t kStepsPerPage = 4096;
constexpr uint64_t kManySteps = 50'000;
constexpr uint32_t kStepsPerPageAfterMany = 4;
// Little is gained by watching a page on which races were already found.
constexpr uint32_t kStepsPerRace = 256;

constexpr uint64_t kWidestAccessBytes = 64;

bool is_registered(const sim::Allocation& allocation) {
  return allocation.kind == sim::Allocation::Kind::kRegistered;
}

Range addresses_of(const sim::Allocation& allocation) {
  return {allocation.address, allocation.address + allocation.size};
}

// The offsets of registered memory that lie in pages which it does not fill.
std::array<Range, 2> edges_of(const sim::Allocation& allocation) {
  const uint64_t head = std::min(allocation.size, -allocation.address % kHostPageBytes);
  const uint64_t tail = (allocation.size - head) % kHostPageBytes;
  return {{{0, head}, {allocation.size - tail, allocation.size}}};
}

void add_touch(ClosedPages& owned, const analysis::streams::Touch& touch) {
  // A flag that a kernel writes is watched too, since reading it tells the host something.
  if (touch.manner.is_shared_with_host() && !touch.manner.writes) return;
  const OffsetSet pages = touch.bytes.blocks(kHostPageBytes, touch.allocation->address);
  owned.to_writes |= pages;
  if (touch.manner.writes) owned.to_reads |= pages;
}

}  // namespace

HostGuard::Guarded& HostGuard::guarded(const sim::Allocation& allocation) {
  const std::lock_guard lock(address_mutex_);
  is_active_ = true;
  return by_address_.try_emplace(allocation.address, Guarded{&allocation}).first->second;
}

HostGuard::Guarded* HostGuard::find(uint64_t address) {
  const std::lock_guard lock(address_mutex_);
  const auto after = by_address_.upper_bound(address);
  if (after == by_address_.begin()) return nullptr;
  Guarded& nearest = std::prev(after)->second;
  const Range addresses = addresses_of(*nearest.allocation);
  const uint64_t end =
      is_registered(*nearest.allocation) ? addresses.end : pages_of(addresses).end * kHostPageBytes;
  return address < end ? &nearest : nullptr;
}

void HostGuard::erase(Guarded& guarded) {
  guarded.owned = {};
  apply(guarded);
  const std::lock_guard lock(address_mutex_);
  by_address_.erase(guarded.allocation->address);
}

void HostGuard::apply(Guarded& guarded) {
  const sim::Allocation& allocation = *guarded.allocation;
  ClosedPages wanted = guarded.owned;
  if (is_registered(allocation)) {
    if (wanted.to_writes.empty()) {
      owned_registrations_.erase(allocation.address);
    } else {
      owned_registrations_.insert(allocation.address);
    }
    if (is_device_working_) wanted = {};
    for (const Range edge : edges_of(allocation))
      wanted.leave_out(OffsetSet(edge).blocks(kHostPageBytes, allocation.address));
  }
  wanted.leave_out(guarded.abandoned);
  for (const Range pages : in_system_calls_) wanted.leave_out(OffsetSet(pages));
  if (!wanted.to_writes.empty()) listen_for_faults(*this);
  protected_ranges_ -= guarded.protection.ranges();
  guarded.protection.set(std::move(wanted),
                         kMaxProtectedRanges - std::min(protected_ranges_, kMaxProtectedRanges));
  protected_ranges_ += guarded.protection.ranges();
}

void HostGuard::close_for(const analysis::streams::Touch& touch) {
  Guarded& pages = guarded(*touch.allocation);
  add_touch(pages.owned, touch);
  pages.steps.clear();
  pages.abandoned = {};
  apply(pages);
}

void HostGuard::reopen(const sim::Allocation& allocation) {
  Guarded& pages = guarded(allocation);
  pages.owned = {};
  device_.races.history().for_each_pending(
      allocation, [&](const analysis::streams::Touch& touch) { add_touch(pages.owned, touch); });
  apply(pages);
}

void HostGuard::release(const sim::Allocation& allocation, const analysis::HostSite& site) {
  Guarded& pages = guarded(allocation);
  if (is_registered(allocation)) return erase(pages);
  const OffsetSet all(pages_of(addresses_of(allocation)));
  pages.owned = {all, all};
  pages.abandoned = {};
  pages.freed_at = site;
  apply(pages);
  freed_.push_back(allocation.address);
  if (freed_.size() <= kGuardedFrees) return;
  erase(by_address_.at(freed_.front()));
  freed_.pop_front();
}

void HostGuard::begin_device_work() {
  look_at_edges();
  is_device_working_ = true;
  for (const uint64_t address : owned_registrations_) apply(by_address_.at(address));
}

void HostGuard::end_device_work() {
  is_device_working_ = false;
  for (const uint64_t address : owned_registrations_) {
    Guarded& pages = by_address_.at(address);
    pages.edges.clear();
    for (const Range edge : edges_of(*pages.allocation))
      pages.edges.push_back(snapshot(*pages.allocation, edge));
    apply(pages);
  }
}

void HostGuard::look_at_edges() {
  for (const uint64_t address : owned_registrations_) {
    Guarded& pages = by_address_.at(address);
    for (Snapshot& edge : pages.edges) {
      OffsetSet written = changes(*pages.allocation, edge);
      if (written.empty()) continue;
      edge = snapshot(*pages.allocation, {edge.offset, edge.offset + edge.bytes.size()});
      device_.races.check_host({pages.allocation, std::move(written), {.writes = true}},
                               HostSite::here(), analysis::streams::Work::Kind::kHostBeforeCall);
    }
  }
}

HostGuard::Snapshot HostGuard::snapshot(const sim::Allocation& allocation, Range offsets) {
  return {offsets.begin, {allocation.data + offsets.begin, allocation.data + offsets.end}};
}

OffsetSet HostGuard::changes(const sim::Allocation& allocation, const Snapshot& snapshot) {
  const std::byte* const now = allocation.data + snapshot.offset;
  OffsetSet changed;
  if (std::equal(snapshot.bytes.begin(), snapshot.bytes.end(), now)) return changed;
  for (uint64_t i = 0; i < snapshot.bytes.size(); ++i)
    if (now[i] != snapshot.bytes[i])
      changed |= OffsetSet({snapshot.offset + i, snapshot.offset + i + 1});
  return changed;
}

bool HostGuard::begin_system_call(Range addresses) {
  if (addresses.size() == 0 || find(addresses.begin) == nullptr) return false;
  const std::lock_guard lock(device_.lock);
  in_system_calls_.push_back(pages_of(addresses));
  if (Guarded* const pages = find(addresses.begin)) apply(*pages);
  return true;
}

void HostGuard::end_system_call(Range addresses, uint64_t bytes_moved, bool writes) {
  const std::lock_guard lock(device_.lock);
  in_system_calls_.erase(std::ranges::find(in_system_calls_, pages_of(addresses)));
  Guarded* const pages = find(addresses.begin);
  if (pages == nullptr) return;
  const uint64_t offset = addresses.begin - pages->allocation->address;
  device_.races.check_host(
      {pages->allocation, OffsetSet({offset, offset + bytes_moved}), {.writes = writes}},
      HostSite::here());
  apply(*pages);
}

FaultListener::Answer HostGuard::on_fault(uint64_t address, bool writes) {
  if (find(address) == nullptr) return Answer::kNotMine;
  const std::lock_guard lock(device_.lock);
  Guarded* const pages = find(address);
  // Another thread may have opened the page since. If the same access faults again, none has.
  thread_local uint64_t retried = 0;
  if (pages == nullptr || !pages->protection.closes(address / kHostPageBytes)) {
    const bool is_own_memory = pages != nullptr && !is_registered(*pages->allocation);
    return is_own_memory || std::exchange(retried, address) != address ? Answer::kRetry
                                                                       : Answer::kNotMine;
  }
  retried = 0;
  const sim::Allocation& allocation = *pages->allocation;
  if (!allocation.is_freed) return step_over(*pages, address, writes);
  device_.reporter.write(analysis::streams::describe_use_after_free(
      allocation, address - allocation.address, writes, pages->freed_at));
  pages->owned = {};
  apply(*pages);
  return Answer::kRetry;
}

// A fault gives only an access's first byte. The others of a write show once it has changed them.
FaultListener::Answer HostGuard::step_over(Guarded& guarded, uint64_t address, bool writes) {
  const sim::Allocation& allocation = *guarded.allocation;
  const uint64_t page = address / kHostPageBytes, offset = address - allocation.address;
  const HostSite site = HostSite::here();
  const bool races = device_.races.check_host(
      {&allocation, OffsetSet({offset, offset + 1}), {.writes = writes}}, site);
  const uint32_t steps = guarded.steps[page] += races ? kStepsPerRace : 1;
  if (steps > (total_steps_ < kManySteps ? kStepsPerPage : kStepsPerPageAfterMany)) {
    guarded.abandoned |= OffsetSet({page, page + 1});
    apply(guarded);
  }
  if (!guarded.protection.closes(page)) return Answer::kRetry;

  ++total_steps_;
  if (steps_.empty()) device_.lock.lock();  // until the instruction has run
  guarded.protection.open(page);
  const uint64_t end = std::min({offset + kWidestAccessBytes, allocation.size,
                                 (page + 1) * kHostPageBytes - allocation.address});
  const Range rest = writes && !races && offset < end ? Range{offset + 1, end} : Range{};
  steps_.push_back({&guarded, page, site, snapshot(allocation, rest)});
  return Answer::kStep;
}

void HostGuard::on_stepped() {
  for (const Step& step : std::exchange(steps_, {})) {
    const sim::Allocation& allocation = *step.guarded->allocation;
    if (OffsetSet written = changes(allocation, step.after_first_byte); !written.empty())
      device_.races.check_host({&allocation, std::move(written), {.writes = true}}, step.site);
    step.guarded->protection.restore(step.page);
  }
  device_.lock.unlock();
}

}  // namespace smemkit::device
