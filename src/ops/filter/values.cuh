#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstring>
#include <type_traits>

#include "smemkit/device/async_copy.cuh"

namespace smemkit {

/// The type that filters compute in, for results of type `T`.
template <class T>
using Working = std::conditional_t<std::is_same_v<T, double>, double, float>;

/// Neighbouring values that move in as few accesses as their size allows.
template <class T, int kCount>
struct alignas(sizeof(T) * kCount < 16 ? sizeof(T) * kCount : 16) Pack {
  T at[kCount];
};

// A pack of halves is copied member by member unless it goes as plain words.
template <class T, int kCount>
using PackWords = Pack<device::Word<alignof(Pack<T, kCount>)>, sizeof(T) * kCount / alignof(Pack<T, kCount>)>;

template <int kCount, class T>
__device__ __forceinline__ Pack<T, kCount> load_pack(const T* from) {
  const auto words = *reinterpret_cast<const PackWords<T, kCount>*>(from);
  Pack<T, kCount> pack;
  memcpy(static_cast<void*>(&pack), &words, sizeof(pack));
  return pack;
}

template <class T, int kCount>
__device__ __forceinline__ void store_pack(T* to, const Pack<T, kCount>& pack) {
  PackWords<T, kCount> words;
  memcpy(&words, &pack, sizeof(pack));
  *reinterpret_cast<PackWords<T, kCount>*>(to) = words;
}

/// Division by a window's size, at the price of three multiplications.
template <class Acc>
struct Averager {
  Acc divisor;
  Acc inverse;

  __host__ __device__ explicit Averager(double count)
      : divisor(static_cast<Acc>(count)), inverse(1 / divisor) {}

  // The correction makes exact quotients exact, so that a constant signal stays as it is.
  __device__ Acc operator()(Acc sum) const {
    if (divisor == 1) return sum;
    const Acc quotient = sum * inverse;
    const Acc excess = fma(-quotient, divisor, sum);
    return isnan(excess) ? quotient : fma(excess, inverse, quotient);
  }
};

}  // namespace smemkit
