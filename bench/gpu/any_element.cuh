#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "backend/visit_dtype.hpp"

namespace smemkit::bench {

template <class T>
using Arithmetic = std::conditional_t<std::is_arithmetic_v<T>, T, float>;

__device__ inline double element(const void* data, DType dtype, int64_t offset) {
  return visit_real<__half, __nv_bfloat16>(dtype, [&]<class T>(std::type_identity<T>) {
    return static_cast<double>(static_cast<Arithmetic<T>>(static_cast<const T*>(data)[offset]));
  });
}

/// Well-mixed bits from a counter (SplitMix64's finaliser).
__host__ __device__ inline uint64_t scramble(uint64_t counter) {
  uint64_t bits = (counter + 1) * 0x9e3779b97f4a7c15ULL;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ULL;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebULL;
  return bits ^ (bits >> 31);
}

}  // namespace smemkit::bench
