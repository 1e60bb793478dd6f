#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <string>
#include <type_traits>

#include "smemkit/device/cuda_error.hpp"

namespace smemkit::device {

struct LaunchConfig {
  dim3 grid{};
  dim3 block{};
  std::size_t shared_bytes = 0;  ///< Dynamic shared memory, such as an arena's `bytes()`.
  cudaStream_t stream = nullptr;
};

/// Lets `kernel` use `shared_bytes` of dynamic shared memory on the current GPU, or throws with
/// the size asked for and the device's limit. `launch` calls it when needed.
inline void allow_shared_bytes(const void* kernel, std::size_t shared_bytes) {
  int index = 0;
  int limit = 0;
  cudaFuncAttributes attributes{};
  throw_if_failed(cudaGetDevice(&index), "querying the current GPU");
  throw_if_failed(cudaDeviceGetAttribute(&limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, index),
                  "querying the GPU");
  throw_if_failed(cudaFuncGetAttributes(&attributes, kernel), "inspecting a kernel");
  const std::size_t room = limit - attributes.sharedSizeBytes;
  if (shared_bytes > room) {
    throw Error(Error::Kind::kInvalidArgument,
                "launch: shared_bytes is " + std::to_string(shared_bytes) + "; expected at most " +
                    std::to_string(room) + " (this GPU gives a block " + std::to_string(limit) +
                    " bytes of shared memory, and the kernel declares " +
                    std::to_string(attributes.sharedSizeBytes) + ")");
  }
  if (shared_bytes <= static_cast<std::size_t>(attributes.maxDynamicSharedSizeBytes)) return;
  // Always the most, so that threads which launch different sizes cannot undo each other's call.
  throw_if_failed(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                       static_cast<int>(room)),
                  "raising a kernel's shared-memory limit");
}

/// Queues `kernel(arguments...)`, opting in past 48 KB of shared memory where that is needed.
/// Throws if the launch is refused. An empty grid does nothing.
template <class... Parameters>
void launch(void (*kernel)(Parameters...), const LaunchConfig& config,
            std::type_identity_t<Parameters>... arguments) {
  if (config.grid.x == 0 || config.grid.y == 0 || config.grid.z == 0) return;
  const auto* entry = reinterpret_cast<const void*>(kernel);
  if (config.shared_bytes > 0) allow_shared_bytes(entry, config.shared_bytes);
  void* addresses[] = {static_cast<void*>(&arguments)..., nullptr};
  throw_if_failed(cudaLaunchKernel(entry, config.grid, config.block, addresses, config.shared_bytes,
                                   config.stream),
                  "launching a kernel");
}

}  // namespace smemkit::device
