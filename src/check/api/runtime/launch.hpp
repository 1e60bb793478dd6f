// A kernel launch, from any of the calls that make one.
#pragma once

#include <vector>

#include "check/api/runtime/runtime.hpp"

namespace smemkit::api {

inline diag::Dim3 sizes_of(const dim3& size) { return {size.x, size.y, size.z}; }

device::LaunchShape shape_of(const cudaLaunchConfig_t& config);

// The arguments are copied at once.
device::Launch launch_of(Device& gpu, const void* function, const device::LaunchShape& shape,
                         void** arguments);

// A pointer to each argument in the buffer that `extra` names; empty if there is no such buffer.
std::vector<void*> unpack_arguments(Device& gpu, const void* function, void** arguments,
                                    void** extra);

}  // namespace smemkit::api

// NOLINTNEXTLINE(bugprone-reserved-identifier): the name is the compiler's
SMEMKIT_EXPORT cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block,
                                              void** arguments, size_t shared_bytes,
                                              cudaStream_t stream);
