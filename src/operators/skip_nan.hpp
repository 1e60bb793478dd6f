#pragma once

#include <type_traits>

#include "operators/real.hpp"

namespace smemkit::operators {

/// `Op`, to which a NaN is no element if `skips` is set. That is a setting and not a type, since
/// the test costs no speed and a second kernel would cost build time.
template <class Op>
struct SkipNan : Op {
  using typename Op::Element;
  using typename Op::State;

  template <class... Index>
  [[nodiscard]] SMEMKIT_INLINE State lift(Element value, Index... index) const {
    return skips && is_nan(value) ? Op::identity() : Op::lift(value, index...);
  }
  template <class... Index>
  [[nodiscard]] SMEMKIT_INLINE State append(State state, Element value, Index... index) const {
    const State longer = operators::append(static_cast<const Op&>(*this), state, value, index...);
    return skips && is_nan(value) ? state : longer;
  }
  template <int kCount, class... Index>
  [[nodiscard]] SMEMKIT_INLINE State append_batch(State state, const Element (&values)[kCount],
                                                  const Index&... indices) const {
    if constexpr (AppendsBatches<Op>) {
      return Op::append_batch(state, values, skips, indices...);
    } else {
      for (int k = 0; k < kCount; ++k) state = append(state, values[k], indices[k]...);
      return state;
    }
  }

  bool skips;
};

/// Whether `Op` is one of `Bases`, as the table hands it out.
template <class Op, class... Bases>
constexpr bool kIsOneOf = (std::is_same_v<Op, SkipNan<Bases>> || ...);

template <class Op>
SkipNan<Op> skip_nan(const Op& op, bool skips) {
  return {op, skips};
}

}  // namespace smemkit::operators
