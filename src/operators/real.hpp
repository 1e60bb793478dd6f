#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#include "operators/operator.hpp"

// Real arithmetic for both backends.
namespace smemkit::operators {

template <class T>
inline constexpr T kInfinity = std::numeric_limits<T>::infinity();
template <class T>
inline constexpr T kLargest = std::numeric_limits<T>::max();
template <class T>
inline constexpr T kNan = std::numeric_limits<T>::quiet_NaN();

/// The size at which a factor that keeps shrinking counts as gone. For float64 it is above the
/// subnormals, which a CPU multiplies a hundred times slower.
template <class T>
inline constexpr T kVanished = std::is_same_v<T, float> ? T(0x1p-149) : T(0x1p-1000);

template <class T>
SMEMKIT_INLINE bool is_nan(T value) {
  return value != value;  // NOLINT(misc-redundant-expression)
}

template <class T>
SMEMKIT_INLINE bool is_finite(T value) {
  return std::fabs(value) < kInfinity<T>;
}

/// 2^x. For float32 on a GPU, within 2 units in the last place, and 0 below 2^-126.
template <class T>
SMEMKIT_INLINE T quick_exp2(T x) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float>) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
  }
#endif
  return std::exp2(x);
}

template <class T>
SMEMKIT_INLINE T quick_exp(T x) {
  return sizeof(T) == 4 ? quick_exp2(x * T{1.44269504F}) : std::exp(x);
}

/// 1 / x, for x from 2^-126 to 2^126 in size. For float32 on a GPU, within a unit in the last
/// place.
template <class T>
SMEMKIT_INLINE T quick_inverse(T x) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float>) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
  }
#endif
  return 1 / x;
}

/// a / b, for b from 2^-126 to 2^126 in size. For float32 on a GPU, within 2 units in the last
/// place.
template <class T>
SMEMKIT_INLINE T quick_quotient(T a, T b) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float>) return a * quick_inverse(b);
#endif
  return a / b;
}

/// The square root. For float32 on a GPU, within a unit in the last place.
template <class T>
SMEMKIT_INLINE T quick_root(T x) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float>) {
    asm("sqrt.approx.f32 %0, %0;" : "+f"(x));
    return x;
  }
#endif
  return std::sqrt(x);
}

}  // namespace smemkit::operators
