#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <cstring>

namespace smemkit::device {

inline constexpr int kWarpSize = 32;
inline constexpr unsigned kAllLanes = 0xffffffffU;

/// The thread's number in its block, whatever the block's shape.
__device__ __forceinline__ int thread_rank() {
  return static_cast<int>(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z));
}

/// The `value` of lane `source` (modulo 32), for any trivially copyable type. The whole warp calls.
template <class T>
__device__ __forceinline__ T shuffle(T value, int source) {
  uint32_t words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof(T));
#pragma unroll
  for (uint32_t& word : words) word = __shfl_sync(kAllLanes, word, source);
  memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

}  // namespace smemkit::device
