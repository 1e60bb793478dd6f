#include "check/device/memory.hpp"

#include <algorithm>
#include <new>

#include "check/device/device.hpp"

namespace smemkit::device {
namespace {

using MemoryKind = sim::Allocation::Kind;

// The GPU would have these; the simulator does not.
constexpr uint64_t kLargestRealDeviceBytes = uint64_t{80} << 30;
constexpr size_t kRememberedFrees = 4096;

}  // namespace

const char* describe(MemoryKind kind) {
  if (kind == MemoryKind::kManaged) return "managed memory";
  return kind < MemoryKind::kManaged ? "device memory" : "pinned memory";
}

sim::Allocation& Memory::allocate(MemoryKind kind, uint64_t bytes, const analysis::HostSite& site,
                                  bool is_stream_ordered) {
  fail_unless(bytes <= kLargestRealDeviceBytes, Error::kOutOfMemory);
  if (kind == MemoryKind::kDevice && bytes > free_device_bytes()) throw std::bad_alloc();
  sim::Allocation& allocation = global_.allocate(kind, bytes);
  if (kind == MemoryKind::kDevice) device_bytes_ += bytes;
  if (allocation.is_on_host()) device_.host_guard.add(allocation);
  owned_[allocation.address] = {&allocation, site, device_.contexts.current(), is_stream_ordered};
  return allocation;
}

void Memory::register_host(void* begin, uint64_t bytes, const analysis::HostSite& site) {
  const auto next = owned_.lower_bound(address_of(begin));
  const bool holds_next =
      next != owned_.end() &&
      std::max(next->first, next->second.registered_from) - address_of(begin) < bytes;
  fail_unless(find_live(address_of(begin)) == nullptr && !holds_next, Error::kAlreadyRegistered);
  sim::Allocation& allocation = global_.register_host(begin, bytes);
  device_.host_guard.add(allocation);
  owned_[allocation.address] = {.allocation = &allocation,
                                .site = site,
                                .context = device_.contexts.current(),
                                .registered_from = address_of(begin)};
}

void Memory::free(sim::Allocation& allocation, const analysis::HostSite& site) {
  device_.races.forget(allocation, site);
  // A graph's memory stays owned, since the next launch allocates it again.
  if (const auto kept = owned_.find(allocation.address);
      kept != owned_.end() && kept->second.is_from_graph) {
    allocation.is_freed = true;
    return;
  }
  if (allocation.kind == MemoryKind::kDevice) device_bytes_ -= allocation.size;
  if (auto owner = owned_.extract(allocation.address)) {
    if (freed_.size() == kRememberedFrees) freed_.pop_back();
    freed_.emplace_front(allocation.address, owner.mapped()).second.allocation = nullptr;
  }
  global_.free(allocation);
}

void Memory::free_from_host(uint64_t address, const analysis::HostSite& site) {
  const auto owner = [&] {
    const auto found = owned_.find(address);
    ensure(found != owned_.end() && !found->second.allocation->is_freed,
           "the memory has already been freed");
    return found->second;
  };
  if (stands_in_for_pool_ && !owner().is_stream_ordered && !owner().allocation->is_on_host() &&
      device_.scheduler.is_idle())
    return free(*owner().allocation, site);
  if (!owner().is_stream_ordered) device_.streams.synchronize_all();
  sim::Allocation& allocation = *owner().allocation;  // another thread may have freed it since
  device_.races.check_host(whole(allocation), site, RaceWatch::Work::Kind::kFree);
  free(allocation, site);
}

void Memory::free_all(Handle context, const analysis::HostSite& site) {
  for (auto next = owned_.begin(); next != owned_.end();) {
    Ownership& owner = next++->second;
    if (owner.context != context) continue;
    owner.released_at = site;
    owner.is_from_graph = false;
    free(*owner.allocation, site);
  }
}

const Ownership* Memory::history_of(uint64_t address) const {
  if (const auto live = owned_.find(address); live != owned_.end()) return &live->second;
  const auto freed =
      std::ranges::find(freed_, address, [](const auto& each) { return each.first; });
  return freed == freed_.end() ? nullptr : &freed->second;
}

sim::Allocation* Memory::find_live(uint64_t address) const {
  sim::Allocation* const allocation = global_.find(address);
  return allocation != nullptr && allocation->contains(address, 1) ? allocation : nullptr;
}

}  // namespace smemkit::device
