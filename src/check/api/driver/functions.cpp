// A kernel's attributes and occupancy.
#include <algorithm>

#include "check/api/driver/launch.hpp"
#include "check/api/runtime/function.hpp"

using namespace smemkit;
using namespace smemkit::api;

namespace {

int function_attribute(Device& gpu, const device::Kernel& kernel, CUfunction_attribute attribute) {
  // Only these take a run of ptxas.
  const bool needs_resources = attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ||
                               attribute == CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES ||
                               attribute == CU_FUNC_ATTRIBUTE_NUM_REGS;
  const cudaFuncAttributes a = describe_kernel(gpu, kernel, needs_resources);
  // In the order of CUfunction_attribute.
  const int values[] = {a.maxThreadsPerBlock,
                        static_cast<int>(a.sharedSizeBytes),
                        static_cast<int>(a.constSizeBytes),
                        static_cast<int>(a.localSizeBytes),
                        a.numRegs,
                        a.ptxVersion,
                        a.binaryVersion,
                        a.cacheModeCA,
                        a.maxDynamicSharedSizeBytes,
                        a.preferredShmemCarveout,
                        a.clusterDimMustBeSet,
                        a.requiredClusterWidth,
                        a.requiredClusterHeight,
                        a.requiredClusterDepth,
                        a.nonPortableClusterSizeAllowed,
                        a.clusterSchedulingPolicyPreference};
  fail_unless(attribute < std::size(values));
  return values[attribute];
}

CUfunction function_of(CUkernel kernel) { return reinterpret_cast<CUfunction>(kernel); }

CUresult ask_of_clusters(decltype(cudaOccupancyMaxActiveClusters) question, int* answer,
                         CUfunction function, const CUlaunchConfig* config) {
  return drive(Needs::kInit, [&](Device&) {
    const cudaLaunchConfig_t same = config_of(out(config));
    return question(answer, function, &same);
  });
}

}  // namespace

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return serve(Needs::kInit, [&](Device& gpu) {
    out(value) = function_attribute(gpu, gpu.modules.kernel(function), attribute);
  });
}
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return relay(cudaFuncSetAttribute, function, static_cast<cudaFuncAttribute>(attribute), value);
}
CUresult cuFuncGetName(const char** name, CUfunction function) {
  return relay(cudaFuncGetName, name, function);
}
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* bytes) {
  return relay(cudaFuncGetParamInfo, function, index, offset, bytes);
}
CUresult cuFuncLoad(CUfunction function) {
  return serve(Needs::kInit, [&](Device& gpu) { gpu.modules.kernel(function); });
}
CUresult cuFuncIsLoaded(CUfunctionLoadingState* state, CUfunction function) {
  return serve(Needs::kInit, [&](Device& gpu) {
    gpu.modules.kernel(function);
    out(state) = CU_FUNCTION_LOADING_STATE_LOADED;
  });
}
CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache) { return cuFuncLoad(function); }
CUresult cuFuncSetSharedMemConfig(CUfunction function, CUsharedconfig) {
  return cuFuncLoad(function);
}

CUresult cuKernelGetAttribute(int* value, CUfunction_attribute attribute, CUkernel kernel,
                              CUdevice) {
  return cuFuncGetAttribute(value, attribute, function_of(kernel));
}
CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel,
                              CUdevice) {
  return cuFuncSetAttribute(function_of(kernel), attribute, value);
}
CUresult cuKernelGetName(const char** name, CUkernel kernel) {
  return cuFuncGetName(name, function_of(kernel));
}
CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t* offset, size_t* bytes) {
  return cuFuncGetParamInfo(function_of(kernel), index, offset, bytes);
}
CUresult cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache config, CUdevice) {
  return cuFuncSetCacheConfig(function_of(kernel), config);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads,
                                                     size_t dynamic_bytes) {
  return relay(cudaOccupancyMaxActiveBlocksPerMultiprocessor, blocks, function, threads,
               dynamic_bytes);
}
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, CUfunction function,
                                                              int threads, size_t dynamic_bytes,
                                                              unsigned) {
  return cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, dynamic_bytes);
}
CUresult cuOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, CUfunction function, int blocks,
                                                 int threads) {
  return relay(cudaOccupancyAvailableDynamicSMemPerBlock, bytes, function, blocks, threads);
}
CUresult cuOccupancyMaxPotentialClusterSize(int* blocks, CUfunction function,
                                            const CUlaunchConfig* config) {
  return ask_of_clusters(cudaOccupancyMaxPotentialClusterSize, blocks, function, config);
}
CUresult cuOccupancyMaxActiveClusters(int* clusters, CUfunction function,
                                      const CUlaunchConfig* config) {
  return ask_of_clusters(cudaOccupancyMaxActiveClusters, clusters, function, config);
}

// The largest block among those that fill an SM best.
CUresult cuOccupancyMaxPotentialBlockSize(int* blocks, int* threads, CUfunction function,
                                          CUoccupancyB2DSize shared_bytes_for, size_t shared_bytes,
                                          int limit) {
  return serve(Needs::kInit, [&](Device& gpu) {
    constexpr int kMaxThreads = diag::Architecture::kMaxThreadsPerBlock, kWarp = sim::kWarpSize;
    require(limit >= 0);
    out(blocks) = out(threads) = 0;
    for (int size = limit == 0 ? kMaxThreads : std::min(limit, kMaxThreads); size > 0;
         size = (size - 1) / kWarp * kWarp) {
      int per_sm = 0;
      step(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
          &per_sm, function, size,
          shared_bytes_for != nullptr ? shared_bytes_for(size) : shared_bytes));
      const int resident = per_sm * gpu.architecture().sm_count;
      if (resident * size <= *blocks * *threads) continue;
      *blocks = resident;
      *threads = size;
    }
  });
}
CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int* blocks, int* threads, CUfunction function,
                                                   CUoccupancyB2DSize shared_bytes_for,
                                                   size_t shared_bytes, int limit, unsigned) {
  return cuOccupancyMaxPotentialBlockSize(blocks, threads, function, shared_bytes_for, shared_bytes,
                                          limit);
}
