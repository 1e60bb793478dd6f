// The parts of cuBLAS's binary interface that the stand-ins need. A toolkit may lack its headers.
#pragma once

#include <cuda_runtime_api.h>

#include "check/api/exports.hpp"

namespace smemkit::cublas {

// NOLINTNEXTLINE(performance-enum-size): cublasStatus_t is an int
enum class Status : int {
  kSuccess = 0,
  kNotInitialized = 1,
  kAllocationFailed = 3,
  kInvalidValue = 7,
  kMappingError = 11,
  kExecutionFailed = 13,
  kNotSupported = 15,
};

struct Handle {
  cudaStream_t stream = nullptr;
  int math_mode = 0;
  int pointer_mode = 0;  // 1 if scalars lie on the device
};

inline Status create(Handle** handle) {
  if (handle == nullptr) return Status::kInvalidValue;
  *handle = new Handle;
  return Status::kSuccess;
}

inline Status destroy(Handle* handle) {
  if (handle == nullptr) return Status::kNotInitialized;
  delete handle;
  return Status::kSuccess;
}

}  // namespace smemkit::cublas
