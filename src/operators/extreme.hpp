#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "backend/dtype_traits.hpp"
#include "operators/real.hpp"

namespace smemkit::operators {

/// Maps elements so that the wanted one is the least as a `T`, and maps them back. One kernel then
/// serves minima and maxima, of signed and unsigned integers.
template <class T>
class Ranking {
 public:
  /// For elements of `dtype`, which are no wider than `T`.
  Ranking(DType dtype, bool greatest) : flip_(greatest ? -1 : std::is_integral_v<T> ? 0 : 1) {
    if constexpr (std::is_integral_v<T>) {
      if (is_unsigned(dtype) && size_of(dtype) == sizeof(T)) flip_ ^= std::numeric_limits<T>::min();
    }
  }

  SMEMKIT_INLINE T operator()(T value) const {
    if constexpr (std::is_integral_v<T>) {
      return value ^ flip_;
    } else {
      return value * flip_;
    }
  }

 private:
  T flip_;
};

/// The lesser; a NaN wins.
template <class T>
SMEMKIT_INLINE T least(T a, T b) {
#if __CUDA_ARCH__ >= 800
  if constexpr (std::is_same_v<T, float>) {
    asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
  }
#endif
  const T lesser = b < a ? b : a;
  return is_nan(b) ? b : lesser;
}

/// The least element or the greatest; a NaN wins. `T` is a float or a signed integer.
template <class T>
class Extreme {
 public:
  using Element = T;
  using State = T;

  /// The identity is the far end of the result's type, `dtype`, since an exclusive scan shows it.
  Extreme(DType dtype, bool greatest) : ranking_(dtype, greatest), identity_(kInfinity<T>) {
    if constexpr (std::is_integral_v<T>) {
      const bool is_signed = dtype != DType::kBool && !is_unsigned(dtype);
      const int bits = dtype == DType::kBool ? 1 : 8 * static_cast<int>(size_of(dtype));
      const uint64_t highest = ~uint64_t{0} >> (64 - bits + int{is_signed});
      const uint64_t lowest = is_signed ? ~highest : 0;
      identity_ = ranking_(static_cast<T>(greatest ? lowest : highest));
    }
  }

  [[nodiscard]] SMEMKIT_INLINE State identity() const { return identity_; }
  [[nodiscard]] SMEMKIT_INLINE State lift(T value) const { return ranking_(value); }
  SMEMKIT_INLINE static State combine(State a, State b) { return least(a, b); }
  [[nodiscard]] SMEMKIT_INLINE T finish(State all) const { return ranking_(all); }

 private:
  Ranking<T> ranking_;
  T identity_;
};

}  // namespace smemkit::operators
