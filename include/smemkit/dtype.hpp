#pragma once

#include <bit>
#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

#include "smemkit/api.hpp"
#include "smemkit/half.hpp"

// CUDA's own names, declared so that this header needs none of CUDA's.
struct __half;         // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)
struct __nv_bfloat16;  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)

namespace smemkit {

/// The type of an array's elements. A bool is one byte that holds 0 or 1.
enum class DType : uint8_t {
  kBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
  kComplex64,
  kComplex128,
};

/// Bytes per element.
SMEMKIT_API std::size_t size_of(DType dtype);

/// NumPy's name for the type, such as "float32".
SMEMKIT_API std::string_view name_of(DType dtype);

/// The type that `name_of` gives this name, if any.
SMEMKIT_API std::optional<DType> dtype_from_name(std::string_view name);

/// The DType of the C++ type `T`.
template <class T>
constexpr DType dtype_of() {
  using U = std::remove_cv_t<T>;
  if constexpr (std::same_as<U, bool>) {
    return DType::kBool;
  } else if constexpr (std::integral<U> && sizeof(U) <= 8) {
    const DType narrowest = std::is_signed_v<U> ? DType::kInt8 : DType::kUInt8;
    return static_cast<DType>(static_cast<int>(narrowest) + std::countr_zero(sizeof(U)));
  } else if constexpr (std::same_as<U, Float16> || std::same_as<U, __half>) {
    return DType::kFloat16;
  } else if constexpr (std::same_as<U, BFloat16> || std::same_as<U, __nv_bfloat16>) {
    return DType::kBFloat16;
  } else if constexpr (std::same_as<U, float>) {
    return DType::kFloat32;
  } else if constexpr (std::same_as<U, double>) {
    return DType::kFloat64;
  } else if constexpr (std::same_as<U, std::complex<float>>) {
    return DType::kComplex64;
  } else {
    static_assert(std::same_as<U, std::complex<double>>, "smemkit has no DType for this type");
    return DType::kComplex128;
  }
}

}  // namespace smemkit
