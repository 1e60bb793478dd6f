#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstring>
#include <type_traits>

#include "smemkit/dtype.hpp"

// Chunks of float32 or of halves, which a thread works on as float32.
namespace smemkit {

/// Calls `visit(std::type_identity<Stored>{})` for the float type of which a chunk has `kCount`.
template <int kCount, class Visit>
__device__ __forceinline__ void with_chunk_type(DType dtype, Visit visit) {
  if constexpr (kCount == 4) {
    visit(std::type_identity<float>{});
  } else if (dtype == DType::kFloat16) {
    visit(std::type_identity<__half>{});
  } else {
    visit(std::type_identity<__nv_bfloat16>{});
  }
}

template <class Stored, int kCount>
__device__ __forceinline__ void unpack_chunk(uint4 chunk, float (&values)[kCount]) {
  Stored elements[kCount];
  memcpy(static_cast<void*>(elements), &chunk, sizeof(chunk));
#pragma unroll
  for (int k = 0; k < kCount; ++k) values[k] = static_cast<float>(elements[k]);
}

template <class Stored, int kCount>
__device__ __forceinline__ uint4 packed_chunk(const float (&values)[kCount]) {
  Stored elements[kCount];
#pragma unroll
  for (int k = 0; k < kCount; ++k) elements[k] = static_cast<Stored>(values[k]);
  uint4 chunk;
  memcpy(&chunk, elements, sizeof(chunk));
  return chunk;
}

}  // namespace smemkit
