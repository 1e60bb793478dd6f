#pragma once

#include "operators/real.hpp"

namespace smemkit::operators {

/// Composes the steps h -> a h + b of a linear recurrence. The result is where they take h = 0.
template <class T>
struct Affine {
  using Element = T;
  struct State {
    T factor, term;
  };
  static constexpr int kInputs = 2;

  SMEMKIT_INLINE static State identity() { return {1, 0}; }
  /// The state that a line starts from, where h is `initial`.
  SMEMKIT_INLINE static State start(T initial) { return {1, initial}; }
  SMEMKIT_INLINE static State lift(T a, T b) { return append(identity(), a, b); }
  SMEMKIT_INLINE static State append(State state, T a, T b) {
    return {product(state.factor, a), a * state.term + b};
  }
  SMEMKIT_INLINE static State combine(State first, State second) {
    // A product of many factors may have left the type's range, though no h ever does.
    const T size = std::fabs(second.factor);
    const bool forgets = first.term == 0         ? size == kInfinity<T>
                         : is_finite(first.term) ? size == kVanished<T>
                                                 : false;
    return {product(first.factor, second.factor),
            forgets ? second.term : second.factor * first.term + second.term};
  }
  SMEMKIT_INLINE static T finish(State all) { return all.term; }

 private:
  /// Zero only if a factor is, so that an infinite h stays infinite.
  SMEMKIT_INLINE static T product(T a, T b) {
    const T exact = a * b;
    const T smaller = std::fabs(a) < std::fabs(b) ? a : b;
    const T least = smaller == 0 ? T{0} : std::copysign(kVanished<T>, exact);
    return std::fabs(exact) < kVanished<T> ? least : exact;
  }
};

}  // namespace smemkit::operators
