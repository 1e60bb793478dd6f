#pragma once

#include "operators/real.hpp"

namespace smemkit::operators {

/// `Op`, whose state is one float, with a count of its elements.
template <class Op>
struct Counted {
  using Element = typename Op::Element;
  struct State {
    Element count;
    typename Op::State inner;
  };

  [[nodiscard]] SMEMKIT_INLINE State identity() const { return {0, op.identity()}; }
  [[nodiscard]] SMEMKIT_INLINE State lift(Element value) const { return {1, op.lift(value)}; }
  [[nodiscard]] SMEMKIT_INLINE State combine(State a, State b) const {
    return {a.count + b.count, op.combine(a.inner, b.inner)};
  }
  [[nodiscard]] SMEMKIT_INLINE Element finish(State all) const { return op.finish(all.inner); }

  Op op;
};

/// `Op`, whose state has a `count`; but NaN for fewer than `min_count` elements.
template <class Op>
struct AtLeast : Op {
  using typename Op::Element;
  using typename Op::State;

  [[nodiscard]] SMEMKIT_INLINE Element finish(State all) const {
    return all.count < min_count ? kNan<Element> : Op::finish(all);
  }

  Element min_count;
};

template <class Op>
AtLeast<Op> at_least(const Op& op, double min_count) {
  return {op, static_cast<typename Op::Element>(min_count)};
}

}  // namespace smemkit::operators
