// A kernel's attributes and occupancy.
#include "check/api/runtime/function.hpp"

#include <algorithm>

#include "check/analysis/launch_limits.hpp"
#include "check/api/runtime/launch.hpp"

using namespace smemkit;
using namespace smemkit::api;

namespace {

// Where neither machine code nor ptxas tells. With this many, registers never limit occupancy.
constexpr uint32_t kAssumedRegisters = 32;

uint32_t registers_of(Device& gpu, const device::Kernel& kernel) {
  const uint32_t registers = gpu.modules.resources_of(kernel).registers;
  return registers != 0 ? registers : kAssumedRegisters;
}

uint64_t dynamic_shared_limit(Device& gpu, const device::Kernel& kernel) {
  return kernel.raised_shared_limit.value_or(
      analysis::default_dynamic_shared_limit(gpu.modules.program_of(kernel)));
}

int max_threads(Device& gpu, const device::Kernel& kernel) {
  const uint64_t stated = gpu.modules.program_of(kernel).kernel->max_threads;
  return std::min<uint64_t>({stated != 0 ? stated : UINT64_MAX,
                             diag::Architecture::kMaxThreadsPerBlock,
                             diag::threads_with_registers(registers_of(gpu, kernel))});
}

int blocks_per_sm(Device& gpu, const device::Kernel& kernel, int threads, size_t dynamic_bytes) {
  fail_unless(threads > 0);
  if (threads > max_threads(gpu, kernel) || dynamic_bytes > dynamic_shared_limit(gpu, kernel))
    return 0;
  const uint64_t shared_bytes = gpu.modules.program_of(kernel).static_shared_bytes + dynamic_bytes;
  return diag::occupancy(gpu.architecture(), threads, shared_bytes, registers_of(gpu, kernel))
      .blocks_per_sm;
}

std::optional<diag::Dim3> fixed_cluster(Device& gpu, const device::Kernel& kernel) {
  return kernel.cluster ? kernel.cluster : gpu.modules.program_of(kernel).kernel->required_cluster;
}

}  // namespace

cudaFuncAttributes smemkit::api::describe_kernel(Device& gpu, const device::Kernel& kernel,
                                                 bool with_resources) {
  const sim::Program& program = gpu.modules.program_of(kernel);
  cudaFuncAttributes attributes{};
  if (with_resources) {
    attributes.maxThreadsPerBlock = max_threads(gpu, kernel);
    attributes.numRegs = registers_of(gpu, kernel);
    attributes.localSizeBytes = gpu.modules.resources_of(kernel).stack_bytes;
  }
  attributes.sharedSizeBytes = program.static_shared_bytes;
  attributes.ptxVersion = gpu.modules.module_of(kernel).syntax().target;
  attributes.binaryVersion = 10 * gpu.architecture().major + gpu.architecture().minor;
  attributes.maxDynamicSharedSizeBytes = dynamic_shared_limit(gpu, kernel);
  attributes.preferredShmemCarveout = kernel.shared_carveout;
  const diag::Dim3 cluster = fixed_cluster(gpu, kernel).value_or(diag::Dim3{});
  attributes.clusterDimMustBeSet = program.kernel->needs_cluster_launch || cluster[0] != 0;
  attributes.requiredClusterWidth = cluster[0];
  attributes.requiredClusterHeight = cluster[1];
  attributes.requiredClusterDepth = cluster[2];
  attributes.nonPortableClusterSizeAllowed =
      kernel.max_cluster_blocks > analysis::kPortableClusterBlocks;
  return attributes;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return look_for([&](Device& gpu) {
    out(attributes) = describe_kernel(gpu, gpu.modules.kernel(function), true);
  });
}

// Programs count a kernel's parameters by asking until this fails.
cudaError_t cudaFuncGetParamInfo(const void* function, size_t index, size_t* offset,
                                 size_t* bytes) {
  return call([&](Device& gpu) {
    const sim::Program& program = gpu.modules.program_of(gpu.modules.kernel(function));
    const std::vector<sim::Slot>& parameters = program.functions.front().parameters;
    fail_unless(index < parameters.size());
    out(offset) = parameters[index].offset;
    if (bytes != nullptr) *bytes = parameters[index].size;
  });
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return call([&](Device& gpu) {
    device::Kernel& kernel = gpu.modules.kernel(function);
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
      fail_unless(value >= 0 && gpu.modules.program_of(kernel).static_shared_bytes + value <=
                                    gpu.architecture().max_shared_bytes_per_block);
      kernel.raised_shared_limit = value;
    } else if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
      fail_unless(value >= -1 && value <= 100);
      kernel.shared_carveout = value;
    } else if (attribute == cudaFuncAttributeNonPortableClusterSizeAllowed) {
      kernel.max_cluster_blocks =
          value != 0 ? analysis::kMaxClusterBlocks : analysis::kPortableClusterBlocks;
    } else if (attribute >= cudaFuncAttributeRequiredClusterWidth &&
               attribute <= cudaFuncAttributeRequiredClusterDepth) {
      fail_unless(value >= 0);
      diag::Dim3 cluster = kernel.cluster.value_or(diag::Dim3{1, 1, 1});
      cluster[attribute - cudaFuncAttributeRequiredClusterWidth] = std::max(value, 1);
      kernel.cluster = cluster;
    } else {
      fail_unless(attribute == cudaFuncAttributeClusterSchedulingPolicyPreference);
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
  return call([&](Device& gpu) {
    const device::Kernel& kernel = gpu.modules.kernel(function);
    const uint32_t stated = gpu.modules.program_of(kernel).kernel->max_cluster_blocks;
    out(blocks) = std::min(kernel.max_cluster_blocks, stated != 0 ? stated : UINT32_MAX);
  });
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* function,
                                           const cudaLaunchConfig_t* config) {
  return call([&](Device& gpu) {
    const device::Kernel& kernel = gpu.modules.kernel(function);
    const device::LaunchShape launch = shape_of(out(config));
    const uint64_t blocks =
        diag::volume(launch.cluster.value_or(fixed_cluster(gpu, kernel).value_or(diag::Dim3{})));
    fail_unless(blocks != 0 && blocks <= kernel.max_cluster_blocks, cudaErrorInvalidClusterSize);
    out(clusters) = gpu.architecture().sm_count / blocks *
                    blocks_per_sm(gpu, kernel, diag::volume(launch.block), launch.shared_bytes);
  });
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, const void* function,
                                                      int blocks, int threads) {
  return call([&](Device& gpu) {
    const device::Kernel& kernel = gpu.modules.kernel(function);
    fail_unless(blocks > 0 && blocks_per_sm(gpu, kernel, threads, 0) >= blocks);
    size_t fits = 0;
    for (size_t step = 1 << 18; step != 0; step /= 2)
      if (blocks_per_sm(gpu, kernel, threads, fits + step) >= blocks) fits += step;
    out(bytes) = fits;
  });
}
