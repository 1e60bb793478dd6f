#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "backend/truncation.hpp"
#include "backend/visit_dtype.hpp"

// Element access by a type known only at run time, for kernels off the fast paths.
namespace smemkit {

template <class Acc, class T>
__device__ __forceinline__ Acc widened(T element) {
  return static_cast<Acc>(
      static_cast<std::conditional_t<std::is_arithmetic_v<T>, T, float>>(element));
}

template <class Acc>
__device__ Acc load_as(const void* data, DType dtype, int64_t offset) {
  return visit_real<__half, __nv_bfloat16>(dtype, [&]<class T>(std::type_identity<T>) {
    return widened<Acc>(static_cast<const T*>(data)[offset]);
  });
}

/// An integer is truncated, and wraps.
template <class T, class Acc>
__device__ __forceinline__ T narrowed(Acc value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(truncated_bits(value));
  } else {
    return static_cast<T>(
        static_cast<std::conditional_t<std::is_arithmetic_v<T>, T, float>>(value));
  }
}

template <class Acc>
__device__ void store_as(void* data, DType dtype, int64_t offset, Acc value) {
  visit_real<__half, __nv_bfloat16>(dtype, [&]<class T>(std::type_identity<T>) {
    static_cast<T*>(data)[offset] = narrowed<T>(value);
  });
}

__device__ inline uint64_t load_bits(const void* data, int element_bytes, int64_t offset) {
  if (element_bytes == 1) return static_cast<const uint8_t*>(data)[offset];
  if (element_bytes == 2) return static_cast<const uint16_t*>(data)[offset];
  if (element_bytes == 4) return static_cast<const uint32_t*>(data)[offset];
  return static_cast<const uint64_t*>(data)[offset];
}

__device__ inline void store_bits(void* data, int element_bytes, int64_t offset, uint64_t bits) {
  if (element_bytes == 1) static_cast<uint8_t*>(data)[offset] = bits;
  if (element_bytes == 2) static_cast<uint16_t*>(data)[offset] = bits;
  if (element_bytes == 4) static_cast<uint32_t*>(data)[offset] = bits;
  if (element_bytes == 8) static_cast<uint64_t*>(data)[offset] = bits;
}

}  // namespace smemkit
