#pragma once

#include "operators/real.hpp"

namespace smemkit::operators {

template <class T>
struct ShiftedMoments;

/// Variance or deviation by merging, never by subtracting, so an outlier leaves no trace. The mean
/// is kept as an offset from a level among the elements, so a large common one costs no precision.
template <class T>
struct Moments {
  using Element = T;
  struct State {
    T count, level, offset, squares;  // squares: of the distances from the mean
  };
  static constexpr bool kAppendsBatches = true;

  SMEMKIT_INLINE static State identity() { return {0, 0, 0, 0}; }
  // An infinity has no variance.
  SMEMKIT_INLINE static State lift(T value) { return {1, value, 0, std::fabs(value * 0)}; }
  SMEMKIT_INLINE static State combine(State a, State b) {
    const T count = a.count + b.count;
    const T level = a.count == 0 ? b.level : a.level;
    const T step = (b.level - level) + (b.offset - a.offset);
    const T shift = step * (b.count * quick_inverse(count));
    const T offset = a.offset + shift;
    const T squares = a.squares + b.squares + step * a.count * shift;
    return {count, level, b.count == 0 ? a.offset : offset, b.count == 0 ? a.squares : squares};
  }
  SMEMKIT_INLINE static State append(State state, T value) {
    const T count = state.count + 1;
    const T level = state.count == 0 ? value : state.level;
    const T step = (value - level) - state.offset;
    const T shift = step * quick_inverse(count);
    return {count, level, state.offset + shift, state.squares + step * (step - shift)};
  }
  template <int kCount>
  [[nodiscard]] SMEMKIT_INLINE State append_batch(State state, const T (&values)[kCount],
                                                  bool skips_nan) const {
    ShiftedMoments<T> shifted = around(state);
    if (state.count == 0) {
      for (const T value : values) shifted.level = is_nan(value) ? shifted.level : value;
    }
    auto sums = shifted.from(state);
    for (const T value : values) {
      if (!skips_nan || !is_nan(value)) sums = shifted.append(sums, value);
    }
    return sums.count == 0 ? identity() : shifted.to_moments(sums);
  }
  [[nodiscard]] SMEMKIT_INLINE ShiftedMoments<T> around(State core) const {
    return {*this, core.level + core.offset};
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

/// Moments as plain sums of the distances from `level`, at a third of the cost. If that is the mean
/// of `m` among `n` elements, rounding errors grow by at most `n / m`.
template <class T>
struct ShiftedMoments {
  using Element = T;
  using Centred = typename Moments<T>::State;
  struct State {
    T count, sum, squares;
  };

  SMEMKIT_INLINE static State identity() { return {0, 0, 0}; }
  SMEMKIT_INLINE static State combine(State a, State b) {
    return {a.count + b.count, a.sum + b.sum, a.squares + b.squares};
  }
  [[nodiscard]] SMEMKIT_INLINE State append(State state, T value) const {
    const T distance = value - level;
    return {state.count + 1, state.sum + distance, state.squares + distance * distance};
  }
  [[nodiscard]] SMEMKIT_INLINE T finish(State all) const { return moments.finish(to_moments(all)); }

  [[nodiscard]] SMEMKIT_INLINE State from(Centred state) const {
    const T distance = (state.level - level) + state.offset;
    const T sum = state.count * distance;
    return {state.count, sum, state.squares + sum * distance};
  }
  /// Fused, so that squares which overflowed stay infinite. Those that underflowed leave a
  /// negative.
  [[nodiscard]] SMEMKIT_INLINE Centred to_moments(State state) const {
    const T offset = state.sum * quick_inverse(state.count);
    return {state.count, level, offset, std::fabs(std::fma(-state.sum, offset, state.squares))};
  }

  Moments<T> moments;
  T level;
};

}  // namespace smemkit::operators
