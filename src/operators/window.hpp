#pragma once

#include "operators/real.hpp"

// What windows ask of an operator beyond `operator.hpp`. Both are optional:
//
//   kCommutes                 the order of elements does not matter, so `append` may also prepend
//   repeated(state, times)    the state of that many copies, for an operator that commutes
namespace smemkit::operators {

template <class Op>
concept Commutes = Op::kCommutes;

template <class Op>
concept Repeats = requires { &Op::repeated; };

/// The state of `value` and then `state`'s elements.
template <class Op>
SMEMKIT_INLINE typename Op::State prepend(const Op& op, typename Op::Element value,
                                          typename Op::State state) {
  if constexpr (Commutes<Op>) {
    return append(op, state, value);
  } else {
    return op.combine(op.lift(value), state);
  }
}

/// A statistic of pandas' `rolling`: `Op`, which commutes and counts its elements, with NaN for a
/// gap. Unlike `SkipNan` it always skips, since a window lifts each element three times.
template <class Op>
struct Rolling {
  using Element = typename Op::Element;
  using State = typename Op::State;
  static constexpr bool kCommutes = true;

  [[nodiscard]] SMEMKIT_INLINE State identity() const { return op.identity(); }
  [[nodiscard]] SMEMKIT_INLINE State lift(Element value) const { return append(identity(), value); }
  [[nodiscard]] SMEMKIT_INLINE State append(State state, Element value) const {
    const State longer = operators::append(op, state, value);
    return is_nan(value) ? state : longer;
  }
  [[nodiscard]] SMEMKIT_INLINE State combine(State a, State b) const { return op.combine(a, b); }
  [[nodiscard]] SMEMKIT_INLINE Element finish(State all) const {
    const Element result = op.finish(all);
    return all.count < min_count ? kNan<Element> : result;
  }

  Op op;
  Element min_count;
};

}  // namespace smemkit::operators
