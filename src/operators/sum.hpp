#pragma once

#include <type_traits>

#include "operators/operator.hpp"

namespace smemkit::operators {

/// Integers are summed as uint64_t whatever their sign: the bits are the same, and they may wrap.
template <class T>
struct Sum {
  using Element = T;
  using State = T;
  static constexpr bool kRoundsAtEachStep = std::is_floating_point_v<T>;

  SMEMKIT_INLINE static State identity() { return 0; }
  SMEMKIT_INLINE static State lift(T value) { return value; }
  SMEMKIT_INLINE static State combine(State a, State b) { return a + b; }
  SMEMKIT_INLINE static T finish(State all) { return all; }
};

}  // namespace smemkit::operators
