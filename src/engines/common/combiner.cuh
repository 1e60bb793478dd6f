#pragma once

#include "operators/operator.hpp"

namespace smemkit {

/// An operator's `combine` as a function object, for the steps that join threads and tiles. They
/// use it in dozens of places, but seldom, so for a large 64-bit state it is a call and not a copy.
template <class Op>
struct Combiner {
  using State = typename Op::State;

  __device__ __forceinline__ State operator()(State a, State b) const {
    if constexpr (sizeof(State) > 8 && sizeof(typename Op::Element) == 8) {
      return by_call(op, a, b);
    } else {
      return op.combine(a, b);
    }
  }

  Op op;

 private:
  __device__ __noinline__ static State by_call(Op op, State a, State b) { return op.combine(a, b); }
};

}  // namespace smemkit
