// A kernel's attributes and occupancy.
#include <algorithm>

#include "check/analysis/launch_limits.hpp"
#include "check/api/runtime/launch.hpp"

using namespace smemkit;
using namespace smemkit::api;

namespace {

// PTX does not tell. With this many, registers never limit occupancy.
constexpr int kAssumedRegisters = 32;

uint64_t dynamic_shared_limit(Device& gpu, const device::Kernel& kernel) {
  return kernel.raised_shared_limit.value_or(
      analysis::default_dynamic_shared_limit(gpu.modules.program_of(kernel)));
}

int max_threads(const sim::Program& program) {
  const uint64_t stated = program.kernel->max_threads;
  return stated != 0 ? std::min<uint64_t>(stated, diag::Architecture::kMaxThreadsPerBlock)
                     : diag::Architecture::kMaxThreadsPerBlock;
}

int blocks_per_sm(Device& gpu, const device::Kernel& kernel, int threads, size_t dynamic_bytes) {
  require(threads > 0);
  const sim::Program& program = gpu.modules.program_of(kernel);
  if (threads > max_threads(program) || dynamic_bytes > dynamic_shared_limit(gpu, kernel)) return 0;
  return diag::occupancy(gpu.architecture(), threads, program.static_shared_bytes + dynamic_bytes)
      .blocks_per_sm;
}

}  // namespace

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return call([&](Device& gpu) {
    const device::Kernel& kernel = gpu.modules.kernel(function);
    const sim::Program& program = gpu.modules.program_of(kernel);
    out(attributes) = {};
    attributes->sharedSizeBytes = program.static_shared_bytes;
    attributes->maxThreadsPerBlock = max_threads(program);
    attributes->numRegs = kAssumedRegisters;
    attributes->ptxVersion = gpu.modules.module_of(kernel).syntax().target;
    attributes->binaryVersion = 10 * gpu.architecture().major + gpu.architecture().minor;
    attributes->maxDynamicSharedSizeBytes = dynamic_shared_limit(gpu, kernel);
    attributes->preferredShmemCarveout = kernel.shared_carveout;
  });
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return call([&](Device& gpu) {
    device::Kernel& kernel = gpu.modules.kernel(function);
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
      require(value >= 0 && gpu.modules.program_of(kernel).static_shared_bytes + value <=
                                gpu.architecture().max_shared_bytes_per_block);
      kernel.raised_shared_limit = value;
    } else if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
      require(value >= -1 && value <= 100);
      kernel.shared_carveout = value;
    } else if (attribute == cudaFuncAttributeNonPortableClusterSizeAllowed) {
      kernel.max_cluster_blocks =
          value != 0 ? analysis::kMaxClusterBlocks : analysis::kPortableClusterBlocks;
    } else if (attribute >= cudaFuncAttributeRequiredClusterWidth &&
               attribute <= cudaFuncAttributeRequiredClusterDepth) {
      require(value >= 0);
      diag::Dim3 cluster = kernel.cluster.value_or(diag::Dim3{1, 1, 1});
      cluster[attribute - cudaFuncAttributeRequiredClusterWidth] = std::max(value, 1);
      kernel.cluster = cluster;
    } else {
      require(attribute == cudaFuncAttributeClusterSchedulingPolicyPreference);
    }
  });
}

cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute,
                                            int value, int) {
  return cudaFuncSetAttribute(kernel, attribute, value);
}

cudaError_t cudaFuncSetCacheConfig(const void*, cudaFuncCache) { return no_effect(); }
cudaError_t cudaFuncSetSharedMemConfig(const void*, cudaSharedMemConfig) { return no_effect(); }

cudaError_t cudaFuncGetName(const char** name, const void* function) {
  return call([&](Device& gpu) { out(name) = gpu.modules.kernel(function).name.c_str(); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function,
                                                          int threads, size_t dynamic_bytes) {
  return call([&](Device& gpu) {
    out(blocks) = blocks_per_sm(gpu, gpu.modules.kernel(function), threads, dynamic_bytes);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks,
                                                                   const void* function,
                                                                   int threads,
                                                                   size_t dynamic_bytes, unsigned) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, dynamic_bytes);
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* function,
                                                 const cudaLaunchConfig_t*) {
  return call([&](Device& gpu) { out(blocks) = gpu.modules.kernel(function).max_cluster_blocks; });
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* function,
                                           const cudaLaunchConfig_t* config) {
  return call([&](Device& gpu) {
    const device::Kernel& kernel = gpu.modules.kernel(function);
    const device::LaunchShape launch = shape_of(out(config));
    const uint64_t blocks = diag::volume(launch.cluster.value_or(kernel.cluster.value_or(
        gpu.modules.program_of(kernel).kernel->required_cluster.value_or(diag::Dim3{}))));
    require(blocks != 0 && blocks <= kernel.max_cluster_blocks, cudaErrorInvalidClusterSize);
    out(clusters) = gpu.architecture().sm_count / blocks *
                    blocks_per_sm(gpu, kernel, diag::volume(launch.block), launch.shared_bytes);
  });
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, const void* function,
                                                      int blocks, int threads) {
  return call([&](Device& gpu) {
    const device::Kernel& kernel = gpu.modules.kernel(function);
    require(blocks > 0 && blocks_per_sm(gpu, kernel, threads, 0) >= blocks);
    size_t fits = 0;
    for (size_t step = 1 << 18; step != 0; step /= 2)
      if (blocks_per_sm(gpu, kernel, threads, fits + step) >= blocks) fits += step;
    out(bytes) = fits;
  });
}
