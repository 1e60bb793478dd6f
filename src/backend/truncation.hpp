#pragma once

#include <cmath>
#include <cstdint>

#include "backend/dtype_traits.hpp"
#include "smemkit/api.hpp"

// How a sum becomes an integer result: it loses its fraction, and wraps.
namespace smemkit {

/// Modulo 2^64; 0 for a NaN, and for a value that no 64-bit integer holds.
SMEMKIT_HOST_DEVICE inline uint64_t truncated_bits(double value) {
  if (std::fabs(value) < 0x1p63) return static_cast<uint64_t>(static_cast<int64_t>(value));
  return value > 0 && value < 0x1p64 ? static_cast<uint64_t>(value) : 0;
}

/// For a value below 2^31 in size.
SMEMKIT_HOST_DEVICE inline uint32_t truncated_bits(float value) {
  return static_cast<uint32_t>(static_cast<int32_t>(value));
}

/// The values of an integer type, as floating-point numbers.
struct IntegerRange {
  IntegerRange() = default;
  explicit IntegerRange(DType dtype)
      : count(dtype == DType::kBool ? 2 : std::ldexp(1.0, 8 * static_cast<int>(size_of(dtype)))),
        inverse(1 / count),
        lowest(dtype == DType::kBool || is_unsigned(dtype) ? 0 : -count / 2) {}

  /// No element is larger in size.
  [[nodiscard]] double bound() const { return count + lowest; }

  /// Moves a whole number into the range.
  template <class T>
  [[nodiscard]] SMEMKIT_HOST_DEVICE T wrapped(T whole) const {
    const T laps = std::floor((whole - static_cast<T>(lowest)) * static_cast<T>(inverse));
    return whole - laps * static_cast<T>(count);
  }

  double count = 1;
  double inverse = 1;
  double lowest = 0;
};

}  // namespace smemkit
