// cuBLAS's handles, their settings, and its copies.
#include <algorithm>
#include <cstddef>

#include "check/api/stand_ins/cublas.hpp"

using namespace smemkit::cublas;

namespace {

constexpr int kVersion = 130'000;

template <class T>
Status set(Handle* handle, T Handle::* setting, T value) {
  if (const Status status = validate(handle); status != Status::kSuccess) return status;
  handle->*setting = value;
  return Status::kSuccess;
}

template <class T>
Status get(const Handle* handle, T Handle::* setting, T* value) {
  if (const Status status = validate(handle); status != Status::kSuccess) return status;
  if (value == nullptr) return bad_value();
  *value = handle->*setting;
  return Status::kSuccess;
}

Status copy_matrix(int rows, int columns, int element_bytes, const void* from, int from_stride,
                   void* to, int to_stride) {
  if (std::min(rows, columns) < 0 || std::min({element_bytes, from_stride, to_stride}) <= 0)
    return bad_value();
  const size_t bytes = element_bytes;
  return cudaMemcpy2D(to, to_stride * bytes, from, from_stride * bytes, rows * bytes, columns,
                      cudaMemcpyDefault) == cudaSuccess
             ? Status::kSuccess
             : Status::kMappingError;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are cuBLAS's
SMEMKIT_EXPORT Status cublasCreate_v2(Handle** handle) { return create(handle); }
SMEMKIT_EXPORT Status cublasDestroy_v2(Handle* handle) { return destroy(handle); }

SMEMKIT_EXPORT Status cublasSetStream_v2(Handle* handle, cudaStream_t stream) {
  return set(handle, &Handle::stream, stream);
}
SMEMKIT_EXPORT Status cublasGetStream_v2(Handle* handle, cudaStream_t* stream) {
  return get(handle, &Handle::stream, stream);
}
SMEMKIT_EXPORT Status cublasSetMathMode(Handle* handle, int mode) {
  return set(handle, &Handle::math_mode, mode);
}
SMEMKIT_EXPORT Status cublasGetMathMode(Handle* handle, int* mode) {
  return get(handle, &Handle::math_mode, mode);
}
SMEMKIT_EXPORT Status cublasSetPointerMode_v2(Handle* handle, int mode) {
  if (mode != 0 && mode != 1) return bad_value("the mode is not a cublasPointerMode_t");
  return set(handle, &Handle::pointer_mode, mode);
}
SMEMKIT_EXPORT Status cublasGetPointerMode_v2(Handle* handle, int* mode) {
  return get(handle, &Handle::pointer_mode, mode);
}
SMEMKIT_EXPORT Status cublasSetWorkspace_v2(Handle* handle, void*, size_t) {
  return validate(handle);
}

SMEMKIT_EXPORT Status cublasGetVersion_v2(Handle*, int* version) {
  if (version == nullptr) return bad_value();
  *version = kVersion;
  return Status::kSuccess;
}

SMEMKIT_EXPORT const char* cublasGetStatusName(Status status) { return name(status); }
SMEMKIT_EXPORT const char* cublasGetStatusString(Status status) {
  return cublasGetStatusName(status);
}

SMEMKIT_EXPORT Status cublasSetMatrix(int rows, int columns, int element_bytes, const void* from,
                                      int from_stride, void* to, int to_stride) {
  return copy_matrix(rows, columns, element_bytes, from, from_stride, to, to_stride);
}
SMEMKIT_EXPORT Status cublasGetMatrix(int rows, int columns, int element_bytes, const void* from,
                                      int from_stride, void* to, int to_stride) {
  return copy_matrix(rows, columns, element_bytes, from, from_stride, to, to_stride);
}
SMEMKIT_EXPORT Status cublasSetVector(int count, int element_bytes, const void* from, int from_step,
                                      void* to, int to_step) {
  return copy_matrix(1, count, element_bytes, from, from_step, to, to_step);
}
SMEMKIT_EXPORT Status cublasGetVector(int count, int element_bytes, const void* from, int from_step,
                                      void* to, int to_step) {
  return copy_matrix(1, count, element_bytes, from, from_step, to, to_step);
}
// NOLINTEND(readability-identifier-naming)
