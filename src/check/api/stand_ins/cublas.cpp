#include "check/api/stand_ins/cublas.hpp"

namespace smemkit::cublas {

const char* name(Status status) {
  switch (status) {
    case Status::kSuccess:
      return "CUBLAS_STATUS_SUCCESS";
    case Status::kNotInitialized:
      return "CUBLAS_STATUS_NOT_INITIALIZED";
    case Status::kAllocationFailed:
      return "CUBLAS_STATUS_ALLOC_FAILED";
    case Status::kInvalidValue:
      return "CUBLAS_STATUS_INVALID_VALUE";
    case Status::kMappingError:
      return "CUBLAS_STATUS_MAPPING_ERROR";
    case Status::kExecutionFailed:
      return "CUBLAS_STATUS_EXECUTION_FAILED";
    case Status::kNotSupported:
      return "CUBLAS_STATUS_NOT_SUPPORTED";
  }
  return "an unknown cuBLAS status";
}

Status misused(Status status, const device::Misuse& misuse) {
  smemkit_check_misuse(misuse, status == Status::kSuccess ? "" : name(status));
  return status;
}

Status validate(const Handle* handle) {
  if (handle == nullptr)
    return misused(Status::kNotInitialized, {"the handle is null", "create it first"});
  if (!handle->destroyed_at) return Status::kSuccess;
  return misused(Status::kNotInitialized, {"the handle has been destroyed",
                                           "destroy it after its last use",
                                           {"on a GPU this may crash"},
                                           {{*handle->destroyed_at, "destroyed here"}}});
}

Status create(Handle** handle) {
  if (handle == nullptr) return bad_value();
  *handle = new Handle;
  return Status::kSuccess;
}

Status destroy(Handle* handle) {
  const Status status = validate(handle);
  if (status == Status::kSuccess) smemkit_check_site(handle->destroyed_at.emplace());
  return status;
}

}  // namespace smemkit::cublas
