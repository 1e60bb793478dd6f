// The device's identity and settings. What the architecture does not decide is as on an H100.
#include <cuda.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "check/analysis/launch_limits.hpp"
#include "check/api/runtime/capture_rules.hpp"

using namespace smemkit;
using namespace smemkit::api;

namespace {

cudaDeviceProp properties_of(const diag::Architecture& architecture) {
  cudaDeviceProp p{};
  fmt::format_to_n(p.name, sizeof p.name - 1, "smemkit simulator ({})", architecture.name);
  std::ranges::copy(std::string_view("smemkit-device-0"), p.uuid.bytes);
  p.major = architecture.major;
  p.minor = architecture.minor;
  p.multiProcessorCount = architecture.sm_count;
  p.maxThreadsPerMultiProcessor = architecture.max_threads_per_sm;
  p.maxBlocksPerMultiProcessor = architecture.max_blocks_per_sm;
  p.sharedMemPerMultiprocessor = architecture.shared_bytes_per_sm;
  p.sharedMemPerBlockOptin = architecture.max_shared_bytes_per_block;
  p.reservedSharedMemPerBlock = architecture.reserved_shared_bytes_per_block;
  p.sharedMemPerBlock = diag::Architecture::kDefaultSharedBytesPerBlock;
  p.maxThreadsPerBlock = diag::Architecture::kMaxThreadsPerBlock;
  std::ranges::copy(analysis::kMaxBlock, p.maxThreadsDim);
  std::ranges::copy(analysis::kMaxGrid, p.maxGridSize);
  p.totalGlobalMem = device::kDeviceBytes;
  p.totalConstMem = 65536;
  p.regsPerBlock = p.regsPerMultiprocessor = 65536;
  p.warpSize = sim::kWarpSize;
  p.memPitch = 0x7FFF'FFFF;
  p.textureAlignment = p.surfaceAlignment = 512;
  p.texturePitchAlignment = 32;
  p.memoryBusWidth = 5120;
  p.l2CacheSize = 50 << 20;
  p.asyncEngineCount = 3;
  p.canMapHostMemory = p.concurrentKernels = p.unifiedAddressing = p.managedMemory = 1;
  p.concurrentManagedAccess = p.streamPrioritiesSupported = p.cooperativeLaunch = 1;
  p.globalL1CacheSupported = p.localL1CacheSupported = p.computePreemptionSupported = 1;
  p.canUseHostPointerForRegisteredMem = p.hostRegisterSupported = p.memoryPoolsSupported = 1;
  p.clusterLaunch = architecture.major >= 9;
  return p;
}

// An attribute that is not here is a feature that the device lacks.
int attribute_of(const cudaDeviceProp& p, cudaDeviceAttr attribute) {
  const std::pair<cudaDeviceAttr, int64_t> values[] = {
      {cudaDevAttrComputeCapabilityMajor, p.major},
      {cudaDevAttrComputeCapabilityMinor, p.minor},
      {cudaDevAttrMultiProcessorCount, p.multiProcessorCount},
      {cudaDevAttrMaxThreadsPerMultiProcessor, p.maxThreadsPerMultiProcessor},
      {cudaDevAttrMaxBlocksPerMultiprocessor, p.maxBlocksPerMultiProcessor},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, p.sharedMemPerMultiprocessor},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, p.sharedMemPerBlockOptin},
      {cudaDevAttrReservedSharedMemoryPerBlock, p.reservedSharedMemPerBlock},
      {cudaDevAttrMaxSharedMemoryPerBlock, p.sharedMemPerBlock},
      {cudaDevAttrMaxThreadsPerBlock, p.maxThreadsPerBlock},
      {cudaDevAttrMaxBlockDimX, p.maxThreadsDim[0]},
      {cudaDevAttrMaxBlockDimY, p.maxThreadsDim[1]},
      {cudaDevAttrMaxBlockDimZ, p.maxThreadsDim[2]},
      {cudaDevAttrMaxGridDimX, p.maxGridSize[0]},
      {cudaDevAttrMaxGridDimY, p.maxGridSize[1]},
      {cudaDevAttrMaxGridDimZ, p.maxGridSize[2]},
      {cudaDevAttrTotalConstantMemory, p.totalConstMem},
      {cudaDevAttrMaxRegistersPerBlock, p.regsPerBlock},
      {cudaDevAttrMaxRegistersPerMultiprocessor, p.regsPerMultiprocessor},
      {cudaDevAttrWarpSize, p.warpSize},
      {cudaDevAttrMaxPitch, p.memPitch},
      {cudaDevAttrTextureAlignment, p.textureAlignment},
      {cudaDevAttrTexturePitchAlignment, p.texturePitchAlignment},
      {cudaDevAttrClockRate, 1'980'000},
      {cudaDevAttrMemoryClockRate, 2'619'000},
      {cudaDevAttrGlobalMemoryBusWidth, p.memoryBusWidth},
      {cudaDevAttrL2CacheSize, p.l2CacheSize},
      {cudaDevAttrSingleToDoublePrecisionPerfRatio, 2},
      {cudaDevAttrAsyncEngineCount, p.asyncEngineCount},
      {cudaDevAttrGpuOverlap, 1},
      {cudaDevAttrCanMapHostMemory, p.canMapHostMemory},
      {cudaDevAttrConcurrentKernels, p.concurrentKernels},
      {cudaDevAttrUnifiedAddressing, p.unifiedAddressing},
      {cudaDevAttrManagedMemory, p.managedMemory},
      {cudaDevAttrConcurrentManagedAccess, p.concurrentManagedAccess},
      {cudaDevAttrStreamPrioritiesSupported, p.streamPrioritiesSupported},
      {cudaDevAttrCooperativeLaunch, p.cooperativeLaunch},
      {cudaDevAttrGlobalL1CacheSupported, p.globalL1CacheSupported},
      {cudaDevAttrLocalL1CacheSupported, p.localL1CacheSupported},
      {cudaDevAttrComputePreemptionSupported, p.computePreemptionSupported},
      {cudaDevAttrCanUseHostPointerForRegisteredMem, p.canUseHostPointerForRegisteredMem},
      {cudaDevAttrHostRegisterSupported, p.hostRegisterSupported},
      {cudaDevAttrMemoryPoolsSupported, p.memoryPoolsSupported},
      {cudaDevAttrClusterLaunch, p.clusterLaunch},
      // The runtime has no names for these two.
      {static_cast<cudaDeviceAttr>(CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED), 1},
      {static_cast<cudaDeviceAttr>(CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED), p.major >= 9},
  };
  for (const auto& [name, value] : values)
    if (name == attribute) return static_cast<int>(value);
  fail_unless(attribute > 0 && attribute < cudaDevAttrMax);
  return 0;
}

uint64_t& limit_of(Device& gpu, cudaLimit limit) {
  static auto* const without_effect = new std::map<cudaLimit, uint64_t>{
      {cudaLimitPrintfFifoSize, 1 << 20}, {cudaLimitMallocHeapSize, 8 << 20}};
  return limit == cudaLimitStackSize ? gpu.stack_limit_bytes : (*without_effect)[limit];
}

// Gives `value` for device 0.
template <class T>
cudaError_t answer(T* result, T value, int device = 0) {
  return query([&](Device& gpu) {
    gpu.contexts.is_initialized = true;
    fail_unless(device == 0, cudaErrorInvalidDevice);
    out(result) = value;
  });
}

}  // namespace

cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp*) { return answer(device, 0); }
cudaError_t cudaDriverGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return answer<unsigned>(flags, cudaDeviceMapHost);
}
cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return answer(can, 0, device | peer);
}
cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* config) {
  return answer(config, cudaFuncCachePreferNone);
}
cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* config) {
  return answer(config, cudaSharedMemBankSizeFourByte);
}

cudaError_t cudaSetDevice(int device) {
  return query([&](Device& gpu) {
    require_only_device(device);
    if (gpu.contexts.current() != 0) device::Contexts::stack().pop_back();
    device::Contexts::stack().push_back(gpu.contexts.primary_handle);
    gpu.contexts.ensure_current();
  });
}
cudaError_t cudaInitDevice(int device, unsigned, unsigned) { return cudaSetDevice(device); }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return answer(properties, properties_of(the_device().architecture()), device);
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return query([&](Device& gpu) {
    gpu.contexts.is_initialized = true;
    fail_unless(device == 0, cudaErrorInvalidDevice);
    out(value) = attribute_of(properties_of(gpu.architecture()), attribute);
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int size, int device) {
  return query([&](Device&) {
    fail_unless(device == 0, cudaErrorInvalidDevice);
    require(text != nullptr && size > 0);
    *fmt::format_to_n(text, size - 1, "0000:00:00.0").out = '\0';
  });
}

cudaError_t cudaDeviceGetByPCIBusId(int* device, const char* text) {
  return query([&](Device&) {
    require(text != nullptr);
    const std::string_view numbers = text;
    fail_unless(!numbers.empty() && numbers.find_first_not_of("0:.") == std::string_view::npos,
                cudaErrorInvalidDevice);
    out(device) = 0;
  });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return call([&](Device& gpu) {
    constexpr size_t kMaxStackBytes = size_t{512} << 10;
    require_safe_for_captures(gpu);
    require(limit >= cudaLimitStackSize && limit <= cudaLimitPersistingL2CacheSize,
            "the limit is not a cudaLimit");
    require(limit != cudaLimitStackSize || value <= kMaxStackBytes,
            "a thread's stack may have at most 512 KiB");
    limit_of(gpu, limit) = value;
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return call([&](Device& gpu) { out(value) = limit_of(gpu, limit); });
}

cudaError_t cudaDeviceSynchronize() {
  return await([](Device& gpu) {
    require_no_capture(gpu);
    gpu.streams.synchronize_all();
  });
}

cudaError_t cudaDeviceReset() {
  return query([](Device& gpu) {
    gpu.end_context(gpu.contexts.primary_handle, HostSite::here());
    last_error() = cudaSuccess;
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return call([&](Device&) { require((flags & ~cudaDeviceMask) == 0, kBadFlags); });
}
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache) { return no_effect(); }
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig) { return no_effect(); }
cudaError_t cudaCtxResetPersistingL2Cache() { return no_effect(); }
SMEMKIT_EXPORT cudaError_t cudaProfilerStart() { return no_effect(); }
SMEMKIT_EXPORT cudaError_t cudaProfilerStop() { return no_effect(); }
