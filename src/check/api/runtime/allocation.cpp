// Allocation, and memory pools.
#include <cstring>
#include <map>

#include "check/api/runtime/runtime.hpp"

using namespace smemkit;
using namespace smemkit::api;

namespace {

using Kind = sim::Allocation::Kind;

constexpr size_t kPitchAlignment = 512;

struct Pool {
  std::map<cudaMemPoolAttr, uint64_t> attributes;
};

cudaMemPool_t default_pool() {
  static auto* const pool = new Pool;
  return reinterpret_cast<cudaMemPool_t>(pool);
}

Pool& pool_of(cudaMemPool_t pool) { return out(reinterpret_cast<Pool*>(pool)); }

size_t size_of(cudaMemPoolAttr attribute) {
  return attribute < cudaMemPoolAttrReleaseThreshold ? sizeof(int) : sizeof(uint64_t);
}

cudaError_t allocate(void** pointer, size_t bytes, Kind kind) {
  return call([&](Device& gpu) {
    out(pointer) = nullptr;
    if (bytes == 0) return;
    give(pointer, gpu.memory.allocate(kind, bytes, HostSite::here()).address);
  });
}

sim::Allocation* find_live(Device& gpu, const void* pointer) {
  return gpu.memory.find_live(address_of(pointer));
}

// Fails unless `pointer` is what the matching function allocated.
uint64_t address_to_free(Device& gpu, const void* pointer, bool is_pinned) {
  const auto found = gpu.memory.owned().find(address_of(pointer));
  require(found != gpu.memory.owned().end());
  const Kind kind = found->second.allocation->kind;
  require(is_pinned ? kind == Kind::kPinned : kind == Kind::kDevice || kind == Kind::kManaged);
  return found->first;
}

cudaError_t release(void* pointer, bool is_pinned) {
  return await([&](Device& gpu) {
    if (pointer != nullptr)
      gpu.memory.free_from_host(address_to_free(gpu, pointer, is_pinned), HostSite::here());
  });
}

}  // namespace

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return allocate(pointer, bytes, Kind::kDevice);
}
cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
  return submit(stream, [&](Device& gpu) -> device::Command {
    out(pointer) = nullptr;
    if (bytes == 0) return device::Marker{};
    give(pointer, gpu.memory.allocate(Kind::kDevice, bytes, HostSite::here(), true).address);
    return device::Allocate{address_of(*pointer)};
  });
}
cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t,
                                    cudaStream_t stream) {
  return cudaMallocAsync(pointer, bytes, stream);
}
cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned) {
  return allocate(pointer, bytes, Kind::kManaged);
}
cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return allocate(pointer, bytes, Kind::kPinned);
}
cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned) {
  return cudaMallocHost(pointer, bytes);
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  const size_t row = (width + kPitchAlignment - 1) / kPitchAlignment * kPitchAlignment;
  size_t bytes = 0;
  if (row < width || __builtin_mul_overflow(row, height, &bytes)) bytes = SIZE_MAX;
  const cudaError_t error = call([&](Device&) { out(pitch) = row; });
  return error != cudaSuccess ? error : cudaMalloc(pointer, bytes);
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* pointer, cudaExtent extent) {
  const cudaError_t error =
      call([&](Device&) { out(pointer) = {nullptr, 0, extent.width, extent.height}; });
  return error != cudaSuccess ? error
                              : cudaMallocPitch(&pointer->ptr, &pointer->pitch, extent.width,
                                                extent.height * extent.depth);
}

cudaError_t cudaFree(void* pointer) { return release(pointer, false); }

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return submit(stream, [&](Device& gpu) -> device::Command {
    if (pointer == nullptr) return device::Marker{};
    return device::Free{address_to_free(gpu, pointer, false)};
  });
}

cudaError_t cudaFreeHost(void* pointer) { return release(pointer, true); }

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned) {
  return call([&](Device& gpu) {
    require(pointer != nullptr && bytes != 0);
    gpu.memory.register_host(pointer, bytes, HostSite::here());
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return call([&](Device& gpu) {
    const sim::Allocation* const allocation = find_live(gpu, pointer);
    require(allocation != nullptr && allocation->kind == Kind::kRegistered,
            cudaErrorHostMemoryNotRegistered);
    gpu.memory.free_from_host(allocation->address, HostSite::here());
  });
}

cudaError_t cudaHostGetDevicePointer(void** device_pointer, void* pointer, unsigned) {
  return call([&](Device& gpu) {
    const sim::Allocation* const allocation = find_live(gpu, pointer);
    require(allocation != nullptr && allocation->is_on_host());
    out(device_pointer) = pointer;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return call([&](Device& gpu) {
    const sim::Allocation* const allocation = find_live(gpu, pointer);
    void* const same = const_cast<void*>(pointer);
    out(attributes) = {
        .type = cudaMemoryTypeUnregistered, .device = cudaInvalidDeviceId, .hostPointer = same};
    if (allocation == nullptr) return;
    *attributes = {.type = !allocation->is_on_host()            ? cudaMemoryTypeDevice
                           : allocation->kind == Kind::kManaged ? cudaMemoryTypeManaged
                                                                : cudaMemoryTypeHost,
                   .devicePointer = same,
                   .hostPointer = allocation->is_on_host() ? same : nullptr};
  });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return call([&](Device& gpu) {
    if (free != nullptr) *free = gpu.memory.free_device_bytes();
    if (total != nullptr) *total = device::kDeviceBytes;
  });
}

cudaError_t cudaMemPrefetchAsync(const void*, size_t, cudaMemLocation, unsigned, cudaStream_t) {
  return no_effect();
}
cudaError_t cudaMemAdvise(const void*, size_t, cudaMemoryAdvise, cudaMemLocation) {
  return no_effect();
}
cudaError_t cudaStreamAttachMemAsync(cudaStream_t, void*, size_t, unsigned) { return no_effect(); }

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return call([&](Device& gpu) {
    require(pool != nullptr && properties != nullptr);
    if (properties->location.type != cudaMemLocationTypeDevice)
      gpu.refuse("memory pool outside the device");
    *pool = reinterpret_cast<cudaMemPool_t>(new Pool);
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return call([&](Device&) {
    require(pool != default_pool());
    delete &pool_of(pool);
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return call([&](Device&) {
    require(device == 0, cudaErrorInvalidDevice);
    out(pool) = default_pool();
  });
}
cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return cudaDeviceGetDefaultMemPool(pool, device);
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return call([&](Device&) {
    require(value != nullptr);
    std::memcpy(&pool_of(pool).attributes[attribute], value, size_of(attribute));
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return call([&](Device&) {
    require(value != nullptr);
    std::memcpy(value, &pool_of(pool).attributes[attribute], size_of(attribute));
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, size_t) { return no_effect(); }
cudaError_t cudaMemPoolSetAccess(cudaMemPool_t, const cudaMemAccessDesc*, size_t) {
  return no_effect();
}
cudaError_t cudaDeviceSetMemPool(int, cudaMemPool_t) { return no_effect(); }
