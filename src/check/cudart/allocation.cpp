// Allocation. Pools hand out fresh memory each time, so that a use after free is always seen.
#include <cstring>

#include "check/cudart/runtime.hpp"

using namespace smemkit;
using namespace smemkit::cudart;

namespace {

using Kind = sim::Allocation::Kind;

constexpr size_t kPitchAlignment = 512;
// The GPU would have these; the simulator does not.
constexpr uint64_t kLargestRealDeviceBytes = uint64_t{80} << 30;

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
  return call([&](Runtime& state) {
    out(pointer) = nullptr;
    if (bytes == 0) return;
    require(bytes <= kLargestRealDeviceBytes, cudaErrorMemoryAllocation);
    if (kind == Kind::kDevice && state.allocated_bytes + bytes > kDeviceBytes)
      throw std::bad_alloc();
    *pointer = reinterpret_cast<void*>(state.memory.allocate(kind, bytes).address);
    if (kind == Kind::kDevice) state.allocated_bytes += bytes;
  });
}

sim::Allocation* find_live(Runtime& state, const void* pointer) {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  sim::Allocation* const allocation = state.memory.find(address);
  return allocation != nullptr && allocation->contains(address, 1) ? allocation : nullptr;
}

cudaError_t release(void* pointer, bool is_pinned) {
  return call([&](Runtime& state) {
    if (pointer == nullptr) return;
    sim::Allocation* const allocation = find_live(state, pointer);
    require(allocation != nullptr && allocation->address == reinterpret_cast<uintptr_t>(pointer) &&
            allocation->name.empty());
    require(is_pinned ? allocation->kind == Kind::kPinned
                      : allocation->kind == Kind::kDevice || allocation->kind == Kind::kManaged);
    if (allocation->kind == Kind::kDevice) state.allocated_bytes -= allocation->size;
    state.memory.free(*allocation);
  });
}

}  // namespace

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return allocate(pointer, bytes, Kind::kDevice);
}
cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t) {
  return cudaMalloc(pointer, bytes);
}
cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t, cudaStream_t) {
  return cudaMalloc(pointer, bytes);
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
  const cudaError_t error = call([&](Runtime&) { out(pitch) = row; });
  return error != cudaSuccess ? error : cudaMalloc(pointer, bytes);
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* pointer, cudaExtent extent) {
  const cudaError_t error =
      call([&](Runtime&) { out(pointer) = {nullptr, 0, extent.width, extent.height}; });
  return error != cudaSuccess ? error
                              : cudaMallocPitch(&pointer->ptr, &pointer->pitch, extent.width,
                                                extent.height * extent.depth);
}

cudaError_t cudaFree(void* pointer) {
  synchronize();
  return release(pointer, false);
}

// What a capture allocates and frees is kept, for every launch of its graph to use.
cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  cudaStreamCaptureStatus capture{};
  const cudaError_t error = cudaStreamIsCapturing(stream, &capture);
  return capture == cudaStreamCaptureStatusActive ? error : release(pointer, false);
}

cudaError_t cudaFreeHost(void* pointer) { return release(pointer, true); }

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned) {
  return call([&](Runtime& state) {
    require(pointer != nullptr && bytes != 0);
    require(find_live(state, pointer) == nullptr, cudaErrorHostMemoryAlreadyRegistered);
    state.memory.register_host(pointer, bytes);
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return call([&](Runtime& state) {
    sim::Allocation* const allocation = find_live(state, pointer);
    require(allocation != nullptr && allocation->kind == Kind::kRegistered,
            cudaErrorHostMemoryNotRegistered);
    state.memory.free(*allocation);
  });
}

cudaError_t cudaHostGetDevicePointer(void** device_pointer, void* pointer, unsigned) {
  return call([&](Runtime& state) {
    const sim::Allocation* const allocation = find_live(state, pointer);
    require(allocation != nullptr && allocation->is_on_host());
    out(device_pointer) = pointer;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return call([&](Runtime& state) {
    const sim::Allocation* const allocation = find_live(state, pointer);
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
  return call([&](Runtime& state) {
    if (free != nullptr) *free = kDeviceBytes - state.allocated_bytes;
    if (total != nullptr) *total = kDeviceBytes;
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
  return call([&](Runtime& state) {
    require(pool != nullptr && properties != nullptr);
    if (properties->location.type != cudaMemLocationTypeDevice)
      state.refuse("memory pool outside the device");
    *pool = reinterpret_cast<cudaMemPool_t>(new Pool);
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return call([&](Runtime&) {
    require(pool != default_pool());
    delete &pool_of(pool);
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return call([&](Runtime&) {
    require(device == 0, cudaErrorInvalidDevice);
    out(pool) = default_pool();
  });
}
cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return cudaDeviceGetDefaultMemPool(pool, device);
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return call([&](Runtime&) {
    require(value != nullptr);
    std::memcpy(&pool_of(pool).attributes[attribute], value, size_of(attribute));
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return call([&](Runtime&) {
    require(value != nullptr);
    std::memcpy(value, &pool_of(pool).attributes[attribute], size_of(attribute));
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, size_t) { return no_effect(); }
cudaError_t cudaMemPoolSetAccess(cudaMemPool_t, const cudaMemAccessDesc*, size_t) {
  return no_effect();
}
cudaError_t cudaDeviceSetMemPool(int, cudaMemPool_t) { return no_effect(); }
