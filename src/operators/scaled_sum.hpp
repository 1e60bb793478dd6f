#pragma once

#include "operators/real.hpp"

namespace smemkit::operators {

/// `sum / divisor`, which a GPU does in three multiplications. The correction makes exact quotients
/// exact, so that a constant signal stays as it is.
template <class T>
SMEMKIT_INLINE T divide(T sum, T divisor, [[maybe_unused]] T inverse) {
#ifdef __CUDA_ARCH__
  const T quotient = sum * inverse;
  // `fmin` drops the NaN that an infinite sum leaves, with no branch.
  const T excess = fmin(fma(-quotient, divisor, sum), kLargest<T>);
  return fma(excess, inverse, quotient);
#else
  return sum / divisor;
#endif
}

/// A sum over a fixed divisor: the mean of a window whose size is known.
template <class T>
struct ScaledSum {
  using Element = T;
  using State = T;
  static constexpr bool kCommutes = true;

  /// Adding it changes nothing, not even the sign of a zero.
  SMEMKIT_INLINE static State identity() { return -T{0}; }
  SMEMKIT_INLINE static State lift(T value) { return value; }
  SMEMKIT_INLINE static State combine(State a, State b) { return a + b; }
  SMEMKIT_INLINE static State repeated(State state, T times) { return state * times; }
  [[nodiscard]] SMEMKIT_INLINE T finish(State all) const { return divide(all, divisor, inverse); }

  T divisor = 1;
  T inverse = 1 / divisor;
};

}  // namespace smemkit::operators
