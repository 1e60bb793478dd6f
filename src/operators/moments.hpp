#pragma once

#include "operators/real.hpp"

namespace smemkit::operators {

/// Variance or deviation by merging, never by subtracting, so an outlier leaves no trace. The mean
/// is kept as an offset from the first element, so a large common level costs no precision.
template <class T>
struct Moments {
  using Element = T;
  struct State {
    T count, first, offset, squares;  // squares: of the distances from the mean
  };

  SMEMKIT_INLINE static State identity() { return {0, 0, 0, 0}; }
  // An infinity has no variance.
  SMEMKIT_INLINE static State lift(T value) { return {1, value, 0, std::fabs(value * 0)}; }
  SMEMKIT_INLINE static State combine(State a, State b) {
    const T count = a.count + b.count;
    const T first = a.count == 0 ? b.first : a.first;
    const T step = (b.first - first) + (b.offset - a.offset);
    const T shift = step * (b.count * quick_inverse(count));
    const T offset = a.offset + shift;
    const T squares = a.squares + b.squares + step * a.count * shift;
    return {count, first, b.count == 0 ? a.offset : offset, b.count == 0 ? a.squares : squares};
  }
  SMEMKIT_INLINE static State append(State state, T value) {
    const T count = state.count + 1;
    const T first = state.count == 0 ? value : state.first;
    const T step = (value - first) - state.offset;
    const T shift = step * quick_inverse(count);
    return {count, first, state.offset + shift, state.squares + step * (step - shift)};
  }
  [[nodiscard]] SMEMKIT_INLINE T finish(State all) const {
    const T variance =
        all.squares * quick_inverse(all.count > ddof ? all.count - ddof : no_freedom);
    return takes_root ? quick_root(variance) : variance;
  }

  T ddof;
  T no_freedom;  ///< The divisor where the count is at most `ddof`: 0 in `numpy.var`, else NaN.
  bool takes_root;
};

}  // namespace smemkit::operators
