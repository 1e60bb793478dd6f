#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "smemkit/error.hpp"

namespace smemkit::device {

/// Turns a failed CUDA call into an `Error`; `doing` completes "CUDA failed while ...".
inline void throw_if_failed(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Reported now, so not again by the caller's next check.
  throw Error(
      status == cudaErrorMemoryAllocation ? Error::Kind::kOutOfMemory : Error::Kind::kDevice,
      std::string("CUDA failed while ") + doing + ": " + cudaGetErrorString(status));
}

}  // namespace smemkit::device
