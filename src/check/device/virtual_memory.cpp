#include "check/device/virtual_memory.hpp"

#include <iterator>

#include "check/device/device.hpp"

namespace smemkit::device {
namespace {

void ensure_whole_pages(uint64_t address, uint64_t bytes) {
  ensure(bytes != 0 && (address | bytes) % VirtualMemory::kPageBytes == 0,
         "a size must be a positive multiple of the granularity, 2 MiB, and so must an address");
}

}  // namespace

uint64_t VirtualMemory::reserve(uint64_t bytes) {
  ensure_whole_pages(0, bytes);
  sim::Allocation& range = device_.memory.global().reserve(bytes);
  reserved_bytes_[range.address] = bytes;
  return range.address;
}

void VirtualMemory::free_range(uint64_t address, uint64_t bytes) {
  const auto found = reserved_bytes_.find(address);
  ensure(found != reserved_bytes_.end() && found->second == bytes,
         "the address and the size are not those of a reserved range");
  ensure(mappings_.lower_bound(address) == mappings_.lower_bound(address + bytes),
         "memory is still mapped in the range");
  sim::Allocation& range = range_of(address, bytes);
  device_.races.forget(range, {});
  device_.memory.global().free(range);
  reserved_bytes_.erase(found);
}

Handle VirtualMemory::create(uint64_t bytes, const analysis::HostSite& site) {
  ensure_whole_pages(0, bytes);
  sim::Allocation& contents = device_.memory.allocate(sim::Allocation::Kind::kDevice, bytes, site);
  device_.memory.take_from_context(contents.address);
  return memories.add({&contents});
}

VirtualMemory::Physical& VirtualMemory::memory(Handle handle) {
  Physical* const found = memories.find(handle);
  ensure(found != nullptr && found->references != 0,
         "the memory's handle has been released, or never was one");
  return *found;
}

void VirtualMemory::release(Handle handle, const analysis::HostSite& site) {
  --memory(handle).references;
  free_if_unused(handle, site);
}

void VirtualMemory::map(uint64_t address, uint64_t bytes, Handle handle) {
  ensure_whole_pages(address, bytes);
  Physical& mapped = memory(handle);
  ensure(bytes == mapped.contents->size, "the size is not that of the memory", Error::kUnsupported);
  range_of(address, bytes);
  ensure(mapping_at(address) == nullptr &&
             mappings_.lower_bound(address) == mappings_.lower_bound(address + bytes),
         "a part of the range is mapped already");
  mappings_[address] = {bytes, handle};
  ++mapped.mappings;
}

void VirtualMemory::set_access(uint64_t address, uint64_t bytes, bool is_accessible) {
  if (!is_accessible) device_.streams.synchronize_all();
  const auto inside = whole_mappings(address, bytes);
  uint64_t mapped_bytes = 0;
  for (const auto& [start, mapping] : inside) mapped_bytes += mapping.bytes;
  ensure(mapped_bytes == bytes, "a part of the range is not mapped");
  for (auto& [start, mapping] : inside) change_access(start, mapping, is_accessible);
}

// The manual calls this synchronous, as it does a free.
void VirtualMemory::unmap(uint64_t address, uint64_t bytes, const analysis::HostSite& site) {
  device_.streams.synchronize_all();
  const auto inside = whole_mappings(address, bytes);
  for (auto each = inside.begin(); each != inside.end();) {
    change_access(each->first, each->second, false);
    const Handle handle = each->second.memory;
    each = mappings_.erase(each);
    --memories.find(handle)->mappings;
    free_if_unused(handle, site);
  }
}

const VirtualMemory::Mapping* VirtualMemory::mapping_at(uint64_t address) const {
  const auto after = mappings_.upper_bound(address);
  if (after == mappings_.begin()) return nullptr;
  const auto& [start, mapping] = *std::prev(after);
  return address - start < mapping.bytes ? &mapping : nullptr;
}

sim::Allocation& VirtualMemory::range_of(uint64_t address, uint64_t bytes) {
  constexpr const char* kOutside = "the addresses do not lie in one reserved range";
  const auto after = reserved_bytes_.upper_bound(address);
  ensure(after != reserved_bytes_.begin(), kOutside);
  const auto [start, size] = *std::prev(after);
  ensure(address - start < size && bytes <= size - (address - start), kOutside);
  return *device_.memory.global().find(start);
}

auto VirtualMemory::whole_mappings(uint64_t address, uint64_t bytes) -> SomeMappings {
  ensure_whole_pages(address, bytes);
  range_of(address, bytes);
  for (const uint64_t edge : {address, address + bytes}) {
    ensure(mapping_at(edge) == nullptr || mappings_.contains(edge),
           "the range holds only a part of what one call mapped");
  }
  return {mappings_.lower_bound(address), mappings_.lower_bound(address + bytes)};
}

void VirtualMemory::change_access(uint64_t address, Mapping& mapping, bool is_accessible) {
  if (mapping.is_accessible == is_accessible) return;
  Physical& mapped = *memories.find(mapping.memory);
  if (is_accessible && mapped.is_accessible)
    device_.refuse("access to the same memory at two addresses");
  sim::Allocation& range = range_of(address, mapping.bytes);
  const uint64_t offset = address - range.address;
  if (is_accessible) {
    range.grow_to(offset + mapping.bytes);
    range.copy(offset, *mapped.contents, 0, mapping.bytes);
  } else {
    mapped.contents->copy(0, range, offset, mapping.bytes);
  }
  mapping.is_accessible = mapped.is_accessible = is_accessible;
  update_holes(range);
}

void VirtualMemory::update_holes(sim::Allocation& range) {
  range.holes.clear();
  uint64_t covered = 0;
  for (auto each = mappings_.lower_bound(range.address);
       each != mappings_.lower_bound(range.address + range.size); ++each) {
    if (!each->second.is_accessible) continue;
    const uint64_t offset = each->first - range.address;
    if (offset != covered) range.holes.push_back({covered, offset});
    covered = offset + each->second.bytes;
  }
  if (covered != range.size) range.holes.push_back({covered, range.size});
}

void VirtualMemory::free_if_unused(Handle handle, const analysis::HostSite& site) {
  const Physical& unused = *memories.find(handle);
  if (unused.references != 0 || unused.mappings != 0) return;
  device_.memory.free(*unused.contents, site);
  memories.destroy(handle, site);
}

}  // namespace smemkit::device
