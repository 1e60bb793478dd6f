#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

#include "smemkit/dtype.hpp"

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

/// A place in shared memory. The compiler would work a pointer's window out again at each use.
class SharedAddress {
 public:
  __device__ explicit SharedAddress(const void* pointer)
      : offset_(afresh(static_cast<uint32_t>(__cvta_generic_to_shared(pointer)))) {}

  __device__ void operator+=(int bytes) { offset_ += bytes; }
  [[nodiscard]] __device__ char* plus(int bytes) const {
    return static_cast<char*>(__cvta_shared_to_generic(offset_ + bytes));
  }

 private:
  uint32_t offset_;
};

/// Calls `visit(std::type_identity<Stored>{})` for a `dtype` that the rule for accumulators has
/// read as `T`. The commonest come first.
template <class T, class Visit>
__device__ __forceinline__ void with_stored_type(DType dtype, Visit visit) {
  if constexpr (std::is_floating_point_v<T>) {
    if constexpr (sizeof(T) == 8) {
      if (dtype == DType::kFloat64) return visit(std::type_identity<double>{});
    }
    if (dtype == DType::kFloat32) return visit(std::type_identity<float>{});
    if (dtype == DType::kFloat16) return visit(std::type_identity<__half>{});
    if (dtype == DType::kBFloat16) return visit(std::type_identity<__nv_bfloat16>{});
  }
  if constexpr (std::is_same_v<T, double>) {
    if (dtype == DType::kInt64) return visit(std::type_identity<int64_t>{});
    if (dtype == DType::kUInt64) return visit(std::type_identity<uint64_t>{});
  } else if constexpr (sizeof(T) == 8) {
    if (dtype == DType::kInt64 || dtype == DType::kUInt64) return visit(std::type_identity<T>{});
  }
  if constexpr (sizeof(T) == 8) {
    if (dtype == DType::kInt32) return visit(std::type_identity<int32_t>{});
    if (dtype == DType::kUInt32) return visit(std::type_identity<uint32_t>{});
  } else if constexpr (std::is_integral_v<T>) {
    if (dtype == DType::kInt32 || dtype == DType::kUInt32) return visit(std::type_identity<T>{});
  }
  if (dtype == DType::kInt16) return visit(std::type_identity<int16_t>{});
  if (dtype == DType::kUInt16) return visit(std::type_identity<uint16_t>{});
  if (dtype == DType::kInt8) return visit(std::type_identity<int8_t>{});
  visit(std::type_identity<uint8_t>{});
}

template <class T, class Stored>
__device__ __forceinline__ T read_as(const char* address) {
  using Exact = std::conditional_t<std::is_class_v<Stored>, float, Stored>;
  return static_cast<T>(static_cast<Exact>(*reinterpret_cast<const Stored*>(address)));
}

/// Reads the elements of type `dtype` at `address(0)`, `address(1)`...
template <class T, int kCount, class Address>
__device__ __forceinline__ void read_elements(DType dtype, Address address, T (&values)[kCount]) {
  with_stored_type<T>(dtype, [&]<class Stored>(std::type_identity<Stored>) {
#pragma unroll
    for (int k = 0; k < kCount; ++k) values[k] = read_as<T, Stored>(address(k));
  });
}

/// Writes `count` elements of type `dtype`, which is no wider than `T` and a float if `T` is.
template <class T, int kCount, class Address>
__device__ __forceinline__ void write_elements(DType dtype, Address address,
                                               const T (&values)[kCount], int count = kCount) {
  const auto write = [&]<class Stored>(std::type_identity<Stored>) {
#pragma unroll
    for (int k = 0; k < kCount; ++k) {
      if (k < count) *reinterpret_cast<Stored*>(address(k)) = static_cast<Stored>(values[k]);
    }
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
