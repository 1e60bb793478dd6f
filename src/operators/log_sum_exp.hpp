#pragma once

#include "operators/real.hpp"

namespace smemkit::operators {

/// log(sum(exp(x))). The greatest element's term is kept apart, so nothing overflows, and terms
/// far below it still count.
template <class T>
struct LogSumExp {
  using Element = T;
  struct State {
    T greatest, others;  // others: the sum of exp(x - greatest) over the other elements
  };

  SMEMKIT_INLINE static State identity() { return {-kInfinity<T>, 0}; }
  SMEMKIT_INLINE static State lift(T value) { return {value, 0}; }
  SMEMKIT_INLINE static State combine(State a, State b) {
    // Equal infinities are no distance apart.
    const T distance = a.greatest == b.greatest ? T{0} : std::fabs(a.greatest - b.greatest);
    const T ratio = quick_exp(-distance);
    const State upper = b.greatest > a.greatest ? b : a;
    const T lower_others = b.greatest > a.greatest ? a.others : b.others;
    return {upper.greatest, upper.others + (ratio + ratio * lower_others)};
  }
  SMEMKIT_INLINE static T finish(State all) { return all.greatest + std::log1p(all.others); }
};

}  // namespace smemkit::operators
