#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "backend/visit_dtype.hpp"

// Element access by a type known only at run time, for kernels off the fast paths.
namespace smemkit {

template <class Acc>
__device__ Acc load_as(const void* data, DType dtype, int64_t offset) {
  return visit_real<__half, __nv_bfloat16>(dtype, [&]<class T>(std::type_identity<T>) {
    using Wide = std::conditional_t<std::is_arithmetic_v<T>, T, float>;
    return static_cast<Acc>(static_cast<Wide>(static_cast<const T*>(data)[offset]));
  });
}

/// `dtype` is a floating-point type.
template <class Acc>
__device__ void store_as(void* data, DType dtype, int64_t offset, Acc value) {
  if (dtype == DType::kFloat16) {
    static_cast<__half*>(data)[offset] = static_cast<float>(value);
  } else if (dtype == DType::kBFloat16) {
    static_cast<__nv_bfloat16*>(data)[offset] = static_cast<float>(value);
  } else if (dtype == DType::kFloat32) {
    static_cast<float*>(data)[offset] = static_cast<float>(value);
  } else {
    static_cast<double*>(data)[offset] = value;
  }
}

}  // namespace smemkit
