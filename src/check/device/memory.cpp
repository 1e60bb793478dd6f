#include "check/device/memory.hpp"

#include <new>

#include "check/device/device.hpp"

namespace smemkit::device {
namespace {

using MemoryKind = sim::Allocation::Kind;

// The GPU would have these; the simulator does not.
constexpr uint64_t kLargestRealDeviceBytes = uint64_t{80} << 30;

}  // namespace

sim::Allocation& Memory::allocate(MemoryKind kind, uint64_t bytes, const analysis::HostSite& site,
                                  bool is_stream_ordered) {
  ensure(bytes <= kLargestRealDeviceBytes, Error::kOutOfMemory);
  if (kind == MemoryKind::kDevice && bytes > free_device_bytes()) throw std::bad_alloc();
  sim::Allocation& allocation = global_.allocate(kind, bytes);
  if (kind == MemoryKind::kDevice) device_bytes_ += bytes;
  if (allocation.is_on_host()) device_.host_guard.add(allocation);
  owned_[allocation.address] = {&allocation, site, is_stream_ordered};
  return allocation;
}

void Memory::register_host(void* begin, uint64_t bytes, const analysis::HostSite& site) {
  ensure(find_live(address_of(begin)) == nullptr, Error::kAlreadyRegistered);
  sim::Allocation& allocation = global_.register_host(begin, bytes);
  device_.host_guard.add(allocation);
  owned_[allocation.address] = {&allocation, site};
}

void Memory::free(sim::Allocation& allocation, const analysis::HostSite& site) {
  device_.races.forget(allocation, site);
  if (allocation.kind == MemoryKind::kDevice) device_bytes_ -= allocation.size;
  owned_.erase(allocation.address);
  global_.free(allocation);
}

void Memory::free_from_host(uint64_t address, const analysis::HostSite& site) {
  const auto owner = [&] {
    const auto found = owned_.find(address);
    ensure(found != owned_.end());
    return found->second;
  };
  if (!owner().is_stream_ordered) device_.streams.synchronize_all();
  sim::Allocation& allocation = *owner().allocation;  // another thread may have freed it since
  device_.races.check_host(whole(allocation), site, RaceWatch::Work::Kind::kFree);
  free(allocation, site);
}

void Memory::free_all_on_device() {
  for (sim::Allocation* allocation : global_.live_allocations())
    if (allocation->kind == MemoryKind::kDevice) free(*allocation, {});
}

sim::Allocation* Memory::find_live(uint64_t address) const {
  sim::Allocation* const allocation = global_.find(address);
  return allocation != nullptr && allocation->contains(address, 1) ? allocation : nullptr;
}

}  // namespace smemkit::device
