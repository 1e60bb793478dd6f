// The parts of cuBLAS's binary interface that the stand-ins need. A toolkit may lack its headers.
#pragma once

#include <cuda_runtime_api.h>

#include <optional>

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

const char* name(Status status);

// Reports the running call, and returns `status`.
Status misused(Status status, const device::Misuse& misuse);
inline Status bad_value(const char* what = device::kBadArgument) {
  return misused(Status::kInvalidValue, {what});
}

// Its memory is never freed, so that a use after its end is recognised.
struct Handle {
  cudaStream_t stream = nullptr;
  int math_mode = 0;
  int pointer_mode = 0;  // 1 if scalars lie on the device
  std::optional<analysis::HostSite> destroyed_at = std::nullopt;
};

// Reports a handle that is null or destroyed.
Status validate(const Handle* handle);

Status create(Handle** handle);
Status destroy(Handle* handle);

}  // namespace smemkit::cublas
