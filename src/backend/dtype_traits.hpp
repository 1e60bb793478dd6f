#pragma once

#include "smemkit/dtype.hpp"

namespace smemkit {

constexpr bool is_unsigned(DType dtype) {
  return dtype >= DType::kUInt8 && dtype <= DType::kUInt64;
}
constexpr bool is_floating(DType dtype) {
  return dtype >= DType::kFloat16 && dtype <= DType::kFloat64;
}
constexpr bool is_complex(DType dtype) {
  return dtype == DType::kComplex64 || dtype == DType::kComplex128;
}

/// NumPy's type for a sum or a product.
constexpr DType sum_dtype(DType dtype) {
  if (is_floating(dtype)) return dtype;
  return is_unsigned(dtype) ? DType::kUInt64 : DType::kInt64;
}

/// The result type of a moving average or a stencil.
inline DType filter_dtype(DType dtype) {
  if (is_floating(dtype)) return dtype;
  return size_of(dtype) <= 2 ? DType::kFloat32 : DType::kFloat64;
}

}  // namespace smemkit
