#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstring>
#include <type_traits>

#include "engines/common/element_batch.cuh"
#include "operators/scaled_sum.hpp"
#include "smemkit/device/async_copy.cuh"

namespace smemkit {

/// The type that filters compute in, for elements of type `T`.
template <class T>
using Working = std::conditional_t<(sizeof(T) > 2 && !std::is_same_v<T, float>), double, float>;

/// Neighbouring values that move in as few accesses as their size allows.
template <class T, int kCount>
struct alignas(sizeof(T) * kCount < 16 ? sizeof(T) * kCount : 16) Pack {
  T at[kCount];
};

template <int kCount, class T>
__device__ __forceinline__ Pack<T, kCount> load_pack(const T* from) {
  using Word = device::Word<alignof(Pack<T, kCount>)>;
  Word words[sizeof(Pack<T, kCount>) / sizeof(Word)];
#pragma unroll
  for (unsigned k = 0; k < sizeof(words) / sizeof(Word); ++k)
    words[k] = reinterpret_cast<const Word*>(from)[k];
  Pack<T, kCount> pack;
  memcpy(static_cast<void*>(&pack), words, sizeof(pack));
  return pack;
}

/// To global memory. A plain store may be split up, to share code with a neighbouring branch.
template <class T, int kCount>
__device__ __forceinline__ void store_pack(T* to, const Pack<T, kCount>& pack) {
  using Word = device::Word<alignof(Pack<T, kCount>)>;
  Word words[sizeof(pack) / sizeof(Word)];
  memcpy(words, &pack, sizeof(pack));
#pragma unroll
  for (unsigned k = 0; k < sizeof(words) / sizeof(Word); ++k)
    __stwb(reinterpret_cast<Word*>(to) + k, words[k]);
}

template <class Acc, class In>
__device__ __forceinline__ Acc converted(In element) {
  if constexpr (std::is_integral_v<In>) {
    return static_cast<Acc>(afresh(int{element}));  // Narrower integers convert slowly.
  } else {
    return static_cast<Acc>(element);
  }
}

/// Adds `weight` x `values` to `sums`, unless the weight is zero. Written as predicated
/// instructions, because the compiler's own version copies each sum first.
template <int kCount, class T>
__device__ __forceinline__ void add_weighted(T (&sums)[kCount], T weight, const T* values) {
#pragma unroll
  for (int k = 0; k < kCount; ++k) {
    if constexpr (std::is_same_v<T, float>) {
      asm("{ .reg .pred p; setp.neu.f32 p, %1, 0f00000000; @p fma.rn.f32 %0, %1, %2, %0; }"
          : "+f"(sums[k])
          : "f"(weight), "f"(values[k]));
    } else {
      asm("{ .reg .pred p; setp.neu.f64 p, %1, 0d0000000000000000; @p fma.rn.f64 %0, %1, %2, %0; }"
          : "+d"(sums[k])
          : "d"(weight), "d"(values[k]));
    }
  }
}

/// Divides sums by their window's size, and converts them.
template <class Out, class Acc, int kCount>
__device__ __forceinline__ Pack<Out, kCount> to_results(Pack<Acc, kCount> sums, Acc divisor,
                                                        Acc inverse) {
  if (divisor != 1) {
#pragma unroll
    for (Acc& sum : sums.at) sum = operators::divide(sum, divisor, inverse);
  }
  Pack<Out, kCount> results;
#pragma unroll
  for (int k = 0; k < kCount; ++k) results.at[k] = static_cast<Out>(sums.at[k]);
  return results;
}

}  // namespace smemkit
