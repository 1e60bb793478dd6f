// Reserving addresses, and mapping memory there.
#include <bit>
#include <span>

#include "check/api/driver/frame.hpp"

using namespace smemkit;
using namespace smemkit::api;

namespace {

void require_on_device(Device& gpu, const CUmemLocation& location) {
  require(location.type != CU_MEM_LOCATION_TYPE_INVALID, "the location has no type");
  if (location.type != CU_MEM_LOCATION_TYPE_DEVICE) gpu.refuse("virtual memory on the host");
  require_only_device(location.id);
}

}  // namespace

CUresult cuMemGetAllocationGranularity(size_t* bytes, const CUmemAllocationProp* properties,
                                       CUmemAllocationGranularity_flags) {
  return serve(Needs::kInit, [&](Device&) {
    require(properties != nullptr);
    out(bytes) = device::VirtualMemory::kPageBytes;
  });
}

// The address that the program would like is only a hint. Every range is aligned to 64 GiB.
CUresult cuMemAddressReserve(CUdeviceptr* address, size_t bytes, size_t alignment, CUdeviceptr,
                             unsigned long long flags) {
  return serve(Needs::kInit, [&](Device& gpu) {
    require(address != nullptr);
    require(flags == 0, kBadFlags);
    require(alignment == 0 || std::has_single_bit(alignment), "the alignment is no power of two");
    *address = gpu.virtual_memory.reserve(bytes);
  });
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t bytes) {
  return serve(Needs::kInit, [&](Device& gpu) { gpu.virtual_memory.free_range(address, bytes); });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* memory, size_t bytes,
                     const CUmemAllocationProp* properties, unsigned long long flags) {
  return serve(Needs::kInit, [&](Device& gpu) {
    require(memory != nullptr);
    require(flags == 0, kBadFlags);
    require(out(properties).type == CU_MEM_ALLOCATION_TYPE_PINNED,
            "the type must be CU_MEM_ALLOCATION_TYPE_PINNED");
    require_on_device(gpu, properties->location);
    // Programs try the kinds of handle for other processes, and then do without.
    fail_unless(properties->requestedHandleTypes <= CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                cudaErrorNotSupported);
    *memory = gpu.virtual_memory.create(bytes, HostSite::here());
  });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle memory) {
  return serve(Needs::kInit,
               [&](Device& gpu) { gpu.virtual_memory.release(memory, HostSite::here()); });
}

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle* memory, void* address) {
  return serve(Needs::kInit, [&](Device& gpu) {
    const auto* const mapping = gpu.virtual_memory.mapping_at(address_of(address));
    fail_unless(mapping != nullptr);
    out(memory) = mapping->memory;
    ++gpu.virtual_memory.memories.find(*memory)->references;
  });
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* properties,
                                                CUmemGenericAllocationHandle memory) {
  return serve(Needs::kInit, [&](Device& gpu) {
    gpu.virtual_memory.memory(memory);
    out(properties) = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                       .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  });
}

CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset,
                  CUmemGenericAllocationHandle memory, unsigned long long flags) {
  return serve(Needs::kInit, [&](Device& gpu) {
    require(flags == 0, kBadFlags);
    require(offset == 0, "the offset must be 0", cudaErrorNotSupported);
    gpu.virtual_memory.map(address, bytes, memory);
  });
}

CUresult cuMemUnmap(CUdeviceptr address, size_t bytes) {
  return serve(Needs::kInit,
               [&](Device& gpu) { gpu.virtual_memory.unmap(address, bytes, HostSite::here()); });
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t bytes, const CUmemAccessDesc* accesses,
                        size_t count) {
  return serve(Needs::kInit, [&](Device& gpu) {
    require(accesses != nullptr && count != 0);
    for (const CUmemAccessDesc& access : std::span(accesses, count)) {
      require_on_device(gpu, access.location);
      if (access.flags == CU_MEM_ACCESS_FLAGS_PROT_READ) gpu.refuse("read-only virtual memory");
      gpu.virtual_memory.set_access(address, bytes, access.flags != CU_MEM_ACCESS_FLAGS_PROT_NONE);
    }
  });
}

CUresult cuMemGetAccess(unsigned long long* flags, const CUmemLocation* location,
                        CUdeviceptr address) {
  return serve(Needs::kInit, [&](Device& gpu) {
    require_on_device(gpu, out(location));
    const auto* const mapping = gpu.virtual_memory.mapping_at(address);
    fail_unless(mapping != nullptr);
    out(flags) =
        mapping->is_accessible ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE : CU_MEM_ACCESS_FLAGS_PROT_NONE;
  });
}
