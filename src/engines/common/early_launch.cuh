#pragma once

#include "smemkit/device/launch.cuh"

// From sm_90 on, a kernel may start before the one ahead of it in its stream has ended, which
// hides the time that a launch takes.
namespace smemkit {

/// Once every block has called this or ended, an early launch may start.
__device__ __forceinline__ void allow_next_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// A kernel that is launched early calls this before it touches global memory.
__device__ __forceinline__ void wait_for_earlier_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// As `device::launch`, for a kernel with no dynamic shared memory.
template <class... Parameters>
void launch_early(void (*kernel)(Parameters...), const device::LaunchConfig& config,
                  std::type_identity_t<Parameters>... arguments) {
  cudaFuncAttributes compiled{};
  device::throw_if_failed(cudaFuncGetAttributes(&compiled, kernel), "inspecting a kernel");
  cudaLaunchAttribute early{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const bool has_wait = compiled.ptxVersion >= 90;
  const cudaLaunchConfig_t launch{config.grid, config.block, 0, config.stream, &early, has_wait};
  device::throw_if_failed(cudaLaunchKernelEx(&launch, kernel, arguments...), "launching a kernel");
}

}  // namespace smemkit
