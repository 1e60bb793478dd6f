// Allocation, and memory pools.
#include <cstring>
#include <map>

#include "check/api/runtime/capture_rules.hpp"
#include "check/device/pointer_faults.hpp"

using namespace smemkit;
using namespace smemkit::api;

// For the arrays of `--launch`: findings call the allocation `name`.
SMEMKIT_EXPORT void smemkit_check_name_memory(const void* address, const char* name) {
  query([&](Device& gpu) {
    if (sim::Allocation* const allocation =
            gpu.memory.find_live(reinterpret_cast<uint64_t>(address)))
      allocation->name = name;
  });
}

namespace {

using Kind = sim::Allocation::Kind;

constexpr size_t kPitchAlignment = 512;

struct Pool {
  std::map<cudaMemPoolAttr, uint64_t> attributes;
};

device::Handles<Pool>& pools() {
  static auto* const all = new device::Handles<Pool>;
  return *all;
}

device::Handle default_pool() {
  static const device::Handle pool = pools().add({});
  return pool;
}

Pool& pool_of(cudaMemPool_t pool) { return object_of(pools(), pool, "memory pool"); }

size_t size_of(cudaMemPoolAttr attribute) {
  return attribute < cudaMemPoolAttrReleaseThreshold ? sizeof(int) : sizeof(uint64_t);
}

cudaError_t allocate(void** pointer, size_t bytes, Kind kind, bool has_valid_flags = true) {
  return call([&](Device& gpu) {
    out(pointer) = nullptr;
    require(has_valid_flags, kBadFlags);
    require_safe_for_captures(gpu);
    if (bytes == 0) return;
    give(pointer, gpu.memory.allocate(kind, bytes, HostSite::here()).address);
  });
}

sim::Allocation* find_live(Device& gpu, const void* pointer) {
  return gpu.memory.find_live(address_of(pointer));
}

// Fails unless `pointer` is what the matching function allocated, and has not been freed since.
uint64_t address_to_free(Device& gpu, const void* pointer, bool is_pinned) {
  const uint64_t address = address_of(pointer);
  const auto matches = [&](Kind kind) {
    return is_pinned ? kind == Kind::kPinned : kind == Kind::kDevice || kind == Kind::kManaged;
  };
  const auto found = gpu.memory.owned().find(address);
  // A graph's memory is freed once for each launch, so a second free shows only in its turn.
  if (found == gpu.memory.owned().end() ||
      (found->second.released_at && !found->second.is_from_graph) ||
      !matches(found->second.allocation->kind))
    throw Failure{cudaErrorInvalidValue, describe_bad_free(gpu.memory, address)};
  gpu.memory.release(address, HostSite::here());
  return address;
}

cudaError_t release(void* pointer, bool is_pinned) {
  return await([&](Device& gpu) {
    require_safe_for_captures(gpu);
    if (pointer != nullptr)
      gpu.memory.free_from_host(address_to_free(gpu, pointer, is_pinned), HostSite::here());
  });
}

// Advice on where managed memory should lie, which has no effect here.
cudaError_t hint(const void* pointer, size_t bytes, cudaStream_t stream) {
  return call([&](Device& gpu) {
    if (stream != nullptr) stream_of(gpu, stream);
    const sim::Allocation* const allocation = find_live(gpu, pointer);
    if (allocation == nullptr || allocation->kind != Kind::kManaged)
      throw Failure{cudaErrorInvalidValue, device::Misuse{"the pointer is not to managed memory"}};
    const uint64_t offset = address_of(pointer) - allocation->address;
    if (bytes > allocation->size - offset)
      throw Failure{cudaErrorInvalidValue,
                    device::describe_overrun(*allocation, offset, bytes, "the range")};
  });
}

}  // namespace

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return allocate(pointer, bytes, Kind::kDevice);
}
cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
  return submit(stream, [&](Device& gpu) -> device::Command {
    out(pointer) = nullptr;
    const bool is_captured = stream_of(gpu, stream).capture() != nullptr;
    if (!is_captured) require_safe_for_captures(gpu);
    if (bytes == 0) return device::Marker{};
    give(pointer, gpu.memory.allocate(Kind::kDevice, bytes, HostSite::here(), true).address);
    if (is_captured) gpu.memory.note_from_graph(address_of(*pointer));
    return device::Allocate{address_of(*pointer)};
  });
}
cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  const cudaError_t error = call([&](Device&) { pool_of(pool); });
  return error != cudaSuccess ? error : cudaMallocAsync(pointer, bytes, stream);
}
cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned flags) {
  return allocate(pointer, bytes, Kind::kManaged,
                  flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
}
cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return allocate(pointer, bytes, Kind::kPinned);
}
cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  constexpr unsigned kFlags =
      cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined;
  return query([&](Device& gpu) {
    const cudaError_t error = allocate(pointer, bytes, Kind::kPinned, (flags & ~kFlags) == 0);
    fail_unless(error == cudaSuccess, error);
    if (bytes != 0) gpu.memory.note_host_flags(address_of(*pointer), flags);
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* pointer) {
  return call([&](Device& gpu) {
    const sim::Allocation* const allocation = find_live(gpu, pointer);
    fail_unless(allocation != nullptr && allocation->kind >= Kind::kPinned);
    out(flags) = gpu.memory.owned().at(allocation->address).host_flags | cudaHostAllocMapped;
  });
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

cudaError_t cudaFree(void* pointer) {
  // A pool takes memory back even after a fault. If this failed, PyTorch would abort.
  bool is_excused = false;
  query([&](Device& gpu) { is_excused = gpu.fault && gpu.memory.stands_in_for_pool(); });
  return is_excused ? cudaSuccess : release(pointer, false);
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return submit(stream, [&](Device& gpu) -> device::Command {
    if (pointer == nullptr) return device::Marker{};
    const device::Ownership* const owner = gpu.memory.history_of(address_of(pointer));
    if (stream_of(gpu, stream).capture() == nullptr) {
      require_safe_for_captures(gpu);
    } else {
      require(owner == nullptr || owner->is_from_graph,
              "a graph can free only what a graph has allocated");
    }
    return device::Free{address_to_free(gpu, pointer, false)};
  });
}

cudaError_t cudaFreeHost(void* pointer) { return release(pointer, true); }

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned) {
  return call([&](Device& gpu) {
    require(pointer != nullptr && bytes != 0, "the pointer is null or the size is 0");
    require_safe_for_captures(gpu);
    if (const sim::Allocation* const allocation = find_live(gpu, pointer)) {
      require(allocation->is_on_host(), "the pointer is to device memory");
      fail_unless(allocation->kind == Kind::kRegistered);
    }
    gpu.memory.register_host(pointer, bytes, HostSite::here());
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return await([&](Device& gpu) {
    require_safe_for_captures(gpu);
    const sim::Allocation* const allocation = find_live(gpu, pointer);
    if (allocation == nullptr)
      throw Failure{cudaErrorHostMemoryNotRegistered,
                    device::Misuse{"the memory is not registered"}};
    require(allocation->kind == Kind::kRegistered &&
                gpu.memory.owned().at(allocation->address).registered_from == address_of(pointer),
            "the pointer is not one that was passed to cudaHostRegister");
    gpu.memory.free_from_host(allocation->address, HostSite::here());
  });
}

cudaError_t cudaHostGetDevicePointer(void** device_pointer, void* pointer, unsigned) {
  return call([&](Device& gpu) {
    const sim::Allocation* const allocation = find_live(gpu, pointer);
    fail_unless(allocation != nullptr && allocation->is_on_host());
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

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, cudaMemLocation, unsigned,
                                 cudaStream_t stream) {
  return hint(pointer, bytes, stream);
}
cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise, cudaMemLocation) {
  return hint(pointer, bytes, nullptr);
}
cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* pointer, size_t bytes, unsigned) {
  return hint(pointer, bytes, stream);
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return call([&](Device& gpu) {
    require(pool != nullptr && properties != nullptr);
    if (properties->location.type != cudaMemLocationTypeDevice)
      gpu.refuse("memory pool outside the device");
    give(pool, pools().add({}));
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return call([&](Device&) {
    require(address_of(pool) != default_pool(), "the default pool cannot be destroyed");
    pool_of(pool);
    pools().destroy(address_of(pool), HostSite::here());
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return call([&](Device&) {
    require_only_device(device);
    give(pool, default_pool());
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
