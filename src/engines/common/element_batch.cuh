#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

#include "backend/visit_dtype.hpp"
#include "smemkit/device/async_copy.cuh"

// A kernel is compiled for its working type, and learns its arrays' types when it runs. It branches
// on a type once for a batch of elements, which costs next to nothing.
namespace smemkit {

/// Hides `value` from the optimiser, which would otherwise work out early what depends on it, such
/// as a whole batch's addresses, and hold a register for each.
template <class T>
__device__ __forceinline__ T afresh(T value) {
  if constexpr (sizeof(T) == 4) {
    asm volatile("" : "+r"(value));
  } else {
    asm volatile("" : "+l"(value));
  }
  return value;
}

/// Whether the rule for accumulators ever has `Stored` elements read as `T`.
template <class Stored, class T>
inline constexpr bool kIsReadAs =
    std::is_integral_v<T> ? std::is_integral_v<Stored> && sizeof(Stored) <= sizeof(T)
                          : sizeof(T) == 8 || sizeof(Stored) < 4 || std::is_same_v<Stored, T>;

/// Reads the elements of type `dtype` at `address(0)`, `address(1)`...
template <class T, int kCount, class Address>
__device__ __forceinline__ void read_elements(DType dtype, Address address, T (&values)[kCount]) {
  const auto read = [&]<class Stored>(std::type_identity<Stored>) {
    if constexpr (kIsReadAs<Stored, T>) {
      using Exact = std::conditional_t<std::is_class_v<Stored>, float, Stored>;
#pragma unroll
      for (int k = 0; k < kCount; ++k)
        values[k] =
            static_cast<T>(static_cast<Exact>(*reinterpret_cast<const Stored*>(address(k))));
    } else {
      __builtin_unreachable();
    }
  };
  if (std::is_same_v<T, float> && dtype == DType::kFloat32) return read(std::type_identity<T>{});
  visit_real<__half, __nv_bfloat16>(dtype, read);
}

/// Writes elements of type `dtype`, which is no wider than `T` and a float if `T` is.
template <class T, int kCount, class Address>
__device__ __forceinline__ void write_elements(DType dtype, Address address,
                                               const T (&values)[kCount]) {
  const auto write = [&]<class Stored>(std::type_identity<Stored>) {
#pragma unroll
    for (int k = 0; k < kCount; ++k)
      *reinterpret_cast<Stored*>(address(k)) = static_cast<Stored>(values[k]);
  };
  if constexpr (std::is_integral_v<T>) {
    if (sizeof(T) == 8 && (dtype == DType::kInt64 || dtype == DType::kUInt64)) {
      write(std::type_identity<T>{});
    } else if (dtype == DType::kInt32 || dtype == DType::kUInt32) {
      write(std::type_identity<uint32_t>{});
    } else if (dtype == DType::kInt16 || dtype == DType::kUInt16) {
      write(std::type_identity<uint16_t>{});
    } else {
      write(std::type_identity<uint8_t>{});
    }
  } else if (sizeof(T) == 8 && dtype == DType::kFloat64) {
    write(std::type_identity<T>{});
  } else if (dtype == DType::kFloat32) {
    write(std::type_identity<float>{});
  } else if (dtype == DType::kFloat16) {
    write(std::type_identity<__half>{});
  } else {
    write(std::type_identity<__nv_bfloat16>{});
  }
}

}  // namespace smemkit
