#pragma once

#include <cstddef>

#include "smemkit/dtype.hpp"

namespace smemkit::io {

/// The type of each half of a complex number; a real type is its own.
constexpr DType component_of(DType dtype) {
  if (dtype == DType::kComplex64) return DType::kFloat32;
  return dtype == DType::kComplex128 ? DType::kFloat64 : dtype;
}

/// Reverses the bytes of each of `count` elements, or of each half of a complex one.
void swap_bytes(void* data, DType dtype, std::size_t count);

/// Turns each non-zero byte into 1. NumPy takes any such byte for True, and the kernels do not.
void normalize_bools(void* data, std::size_t count);

/// Converts `count` elements, rounding once to nearest even, or towards zero for an integer type.
/// Throws `std::range_error` where more than precision would be lost: for complex to real, and for
/// a value that the integer type cannot hold.
void convert(const void* from, DType from_dtype, void* to, DType to_dtype, std::size_t count);

}  // namespace smemkit::io
