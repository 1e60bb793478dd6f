#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "backend/truncation.hpp"
#include "smemkit/view.hpp"

// Most CPU kernels exist for a few wide types only. Tiles reach them through these conversions,
// which also take care of strides.
namespace smemkit::cpu {

/// A two-dimensional piece of an array. Strides count elements.
template <class Void>
struct Plane {
  Void* data;
  int64_t row_stride;
  int64_t col_stride;

  [[nodiscard]] Plane transposed() const { return {data, col_stride, row_stride}; }
};
using Source = Plane<const void>;
using Target = Plane<void>;

/// The elements of an array, whatever their type.
template <class Void>
class Elements {
 public:
  Elements(Void* data, DType dtype)
      : data_(static_cast<Byte*>(data)), element_bytes_(static_cast<int64_t>(size_of(dtype))) {}

  [[nodiscard]] Void* at(int64_t offset) const { return data_ + offset * element_bytes_; }

 private:
  using Byte = std::conditional_t<std::is_const_v<Void>, const std::byte, std::byte>;

  Byte* data_;
  int64_t element_bytes_;
};

inline Elements<const void> readable(const View& view) { return {view.data(), view.dtype()}; }
inline Elements<void> writable(const View& view) { return {view.mutable_data(), view.dtype()}; }

template <class T>
inline constexpr bool kIsHalf = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

/// The type in which arithmetic on `T` is done.
template <class T>
using Arithmetic = std::conditional_t<kIsHalf<T>, float, T>;

/// `static_cast`, by way of float for halves. A float64 that an integer cannot hold wraps.
template <class To, class From>
To cast(From value) {
  if constexpr (std::is_same_v<From, double> && std::is_integral_v<To>) {
    return static_cast<To>(truncated_bits(value));
  } else {
    return static_cast<To>(static_cast<Arithmetic<To>>(static_cast<Arithmetic<From>>(value)));
  }
}

/// Converts `rows` x `cols` elements between planes that do not overlap.
using Convert = void (*)(Source from, Target to, int64_t rows, int64_t cols);

/// Exists from any type to itself, between any real type and float64,
/// between float32 and halves, and between 64-bit integers and narrower ones.
Convert converter(DType from, DType to);

}  // namespace smemkit::cpu
