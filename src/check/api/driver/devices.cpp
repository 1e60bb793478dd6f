// The driver's start, and the device's identity.
#include <algorithm>

#include "check/api/driver/frame.hpp"

using namespace smemkit::api;

namespace {

template <class Body>
CUresult with_properties(CUdevice device, Body body) {
  return serve(Needs::kInit, [&](Device&) {
    cudaDeviceProp properties;
    step(cudaGetDeviceProperties(&properties, device));
    body(properties);
  });
}

}  // namespace

CUresult cuInit(unsigned flags) {
  return serve(Needs::kNothing, [&](Device& gpu) {
    require(flags == 0, kBadFlags);
    gpu.contexts.is_initialized = true;
  });
}

CUresult cuDriverGetVersion(int* version) {
  return serve(Needs::kNothing, [&](Device&) { out(version) = CUDA_VERSION; });
}

CUresult cuDeviceGetCount(int* count) { return relay(cudaGetDeviceCount, count); }

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return with_properties(ordinal, [&](const cudaDeviceProp&) { out(device) = ordinal; });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return relay(cudaDeviceGetAttribute, value, static_cast<cudaDeviceAttr>(attribute), device);
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return with_properties(device, [&](const cudaDeviceProp& properties) {
    require(name != nullptr && size > 0);
    std::copy_n(properties.name, std::min<size_t>(size, sizeof properties.name), name);
    name[size - 1] = '\0';
  });
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  return with_properties(device,
                         [&](const cudaDeviceProp& properties) { out(uuid) = properties.uuid; });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return with_properties(
      device, [&](const cudaDeviceProp& properties) { out(bytes) = properties.totalGlobalMem; });
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  return with_properties(device, [&](const cudaDeviceProp& properties) {
    out(major) = properties.major;
    out(minor) = properties.minor;
  });
}

CUresult cuDeviceGetPCIBusId(char* text, int size, CUdevice device) {
  return relay(cudaDeviceGetPCIBusId, text, size, device);
}
CUresult cuDeviceGetByPCIBusId(CUdevice* device, const char* text) {
  return relay(cudaDeviceGetByPCIBusId, device, text);
}
CUresult cuDeviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) {
  return relay(cudaDeviceCanAccessPeer, can, device, peer);
}

// The driver's log stays empty: the report explains each failure.
CUresult cuLogsRegisterCallback(CUlogsCallback callback, void*, CUlogsCallbackHandle* handle) {
  return serve(Needs::kNothing, [&](Device&) {
    require(callback != nullptr, "the callback is null");
    if (handle != nullptr) *handle = reinterpret_cast<CUlogsCallbackHandle>(callback);
  });
}

CUresult cuLogsUnregisterCallback(CUlogsCallbackHandle handle) {
  return serve(Needs::kNothing, [&](Device&) { require(handle != nullptr, "the handle is null"); });
}

SMEMKIT_EXPORT CUresult cuProfilerStart() { return relay<Needs::kContext>(no_effect); }
SMEMKIT_EXPORT CUresult cuProfilerStop() { return relay<Needs::kContext>(no_effect); }
