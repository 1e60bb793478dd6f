#pragma once

#include "operators/operator.hpp"

namespace smemkit::operators {

/// The mean of nothing is NaN.
template <class T>
struct Mean {
  using Element = T;
  struct State {
    T count, sum;
  };

  SMEMKIT_INLINE static State identity() { return {0, 0}; }
  SMEMKIT_INLINE static State lift(T value) { return {1, value}; }
  SMEMKIT_INLINE static State combine(State a, State b) {
    return {a.count + b.count, a.sum + b.sum};
  }
  SMEMKIT_INLINE static T finish(State all) { return all.sum / all.count; }
};

}  // namespace smemkit::operators
