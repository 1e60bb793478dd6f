// Allocation, and memory pools.
#include "check/api/driver/frame.hpp"

using namespace smemkit::api;

namespace {

cudaMemLocation location_of(CUmemLocation location) {
  return {static_cast<cudaMemLocationType>(location.type), location.id};
}

// Unlike the runtime, the driver refuses these.
void require_some(size_t bytes) { require(bytes != 0, "the size is 0"); }

}  // namespace

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return drive(Needs::kContext, [&](Device&) {
    require_some(bytes);
    return cudaMalloc(pointer_to(address), bytes);
  });
}

CUresult cuMemAllocPitch(CUdeviceptr* address, size_t* pitch, size_t width, size_t height,
                         unsigned element_bytes) {
  return drive(Needs::kContext, [&](Device&) {
    require_some(width);
    require_some(height);
    require(element_bytes == 4 || element_bytes == 8 || element_bytes == 16,
            "the size of an element must be 4, 8 or 16 bytes");
    return cudaMallocPitch(pointer_to(address), pitch, width, height);
  });
}

CUresult cuMemAllocManaged(CUdeviceptr* address, size_t bytes, unsigned flags) {
  return drive(Needs::kContext, [&](Device&) {
    require_some(bytes);
    return cudaMallocManaged(pointer_to(address), bytes, flags);
  });
}

CUresult cuMemFree(CUdeviceptr address) { return relay(cudaFree, pointer_to(address)); }

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  return relay<Needs::kContext>(cudaMemGetInfo, free, total);
}

CUresult cuMemAllocHost(void** pointer, size_t bytes) {
  return relay<Needs::kContext>(cudaMallocHost, pointer, bytes);
}
CUresult cuMemHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  return relay<Needs::kContext>(cudaHostAlloc, pointer, bytes, flags);
}
CUresult cuMemFreeHost(void* pointer) { return relay(cudaFreeHost, pointer); }
CUresult cuMemHostRegister(void* pointer, size_t bytes, unsigned flags) {
  return relay<Needs::kContext>(cudaHostRegister, pointer, bytes, flags);
}
CUresult cuMemHostUnregister(void* pointer) { return relay(cudaHostUnregister, pointer); }
CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* pointer, unsigned flags) {
  return relay(cudaHostGetDevicePointer, pointer_to(address), pointer, flags);
}
CUresult cuMemHostGetFlags(unsigned* flags, void* pointer) {
  return relay(cudaHostGetFlags, flags, pointer);
}

CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t bytes, CUmemLocation location,
                            unsigned flags, CUstream stream) {
  return relay(cudaMemPrefetchAsync, pointer_to(address), bytes, location_of(location), flags,
               stream);
}
CUresult cuMemAdvise(CUdeviceptr address, size_t bytes, CUmem_advise advice,
                     CUmemLocation location) {
  return relay(cudaMemAdvise, pointer_to(address), bytes, static_cast<cudaMemoryAdvise>(advice),
               location_of(location));
}
CUresult cuStreamAttachMemAsync(CUstream stream, CUdeviceptr address, size_t bytes,
                                unsigned flags) {
  return relay(cudaStreamAttachMemAsync, stream, pointer_to(address), bytes, flags);
}

CUresult cuMemAllocAsync(CUdeviceptr* address, size_t bytes, CUstream stream) {
  return relay(cudaMallocAsync, pointer_to(address), bytes, stream);
}
CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t bytes, CUmemoryPool pool,
                                 CUstream stream) {
  return relay(cudaMallocFromPoolAsync, pointer_to(address), bytes, pool, stream);
}
CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return relay(cudaFreeAsync, pointer_to(address), stream);
}

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  return drive(Needs::kInit, [&](Device&) {
    const cudaMemPoolProps same{.location = location_of(out(properties).location)};
    return cudaMemPoolCreate(pool, &same);
  });
}
CUresult cuMemPoolDestroy(CUmemoryPool pool) { return relay(cudaMemPoolDestroy, pool); }
CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  return relay(cudaDeviceGetDefaultMemPool, pool, device);
}
CUresult cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice device) {
  return relay(cudaDeviceGetMemPool, pool, device);
}
CUresult cuDeviceSetMemPool(CUdevice device, CUmemoryPool pool) {
  return relay(cudaDeviceSetMemPool, device, pool);
}
CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return relay(cudaMemPoolSetAttribute, pool, static_cast<cudaMemPoolAttr>(attribute), value);
}
CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return relay(cudaMemPoolGetAttribute, pool, static_cast<cudaMemPoolAttr>(attribute), value);
}
CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t kept_bytes) {
  return relay(cudaMemPoolTrimTo, pool, kept_bytes);
}
CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc* accesses, size_t count) {
  return relay(cudaMemPoolSetAccess, pool, reinterpret_cast<const cudaMemAccessDesc*>(accesses),
               count);
}
