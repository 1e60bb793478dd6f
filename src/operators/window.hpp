#pragma once

#include "operators/real.hpp"

// What windows ask of an operator beyond `operator.hpp`. All are optional:
//
//   kCommutes                 the order of elements does not matter, so `append` may also prepend
//   repeated(state, times)    the state of that many copies, for an operator that commutes
//   around(core)              a cheaper operator for windows that hold `core` and at most a few
//                             times as many more elements; its `from(core)` is the core's state
namespace smemkit::operators {

template <class Op>
concept Commutes = Op::kCommutes;

template <class Op>
concept Repeats = requires { &Op::repeated; };

template <class Op>
concept HasAround = requires(const Op& op, typename Op::State core) { op.around(core); };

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

/// The state of `state`'s elements and a few more.
template <class Op, int kCount>
SMEMKIT_INLINE typename Op::State append_all(const Op& op, typename Op::State state,
                                             const typename Op::Element (&values)[kCount]) {
  if constexpr (AppendsBatches<Op>) {
    return op.append_batch(state, values);
  } else {
    for (const auto value : values) state = append(op, state, value);
    return state;
  }
}

template <class Op, int kCount>
SMEMKIT_INLINE typename Op::State total_of(const Op& op,
                                           const typename Op::Element (&values)[kCount]) {
  return append_all(op, op.identity(), values);
}

/// A statistic of pandas' `rolling`: `Op`, which commutes and counts its elements, with NaN for a
/// gap. Unlike `SkipNan` it always skips, since a window lifts each element three times.
template <class Op>
struct Rolling {
  using Element = typename Op::Element;
  using State = typename Op::State;
  static constexpr bool kCommutes = true;
  static constexpr bool kAppendsBatches = AppendsBatches<Op>;

  [[nodiscard]] SMEMKIT_INLINE State identity() const { return op.identity(); }
  [[nodiscard]] SMEMKIT_INLINE State lift(Element value) const { return append(identity(), value); }
  [[nodiscard]] SMEMKIT_INLINE State append(State state, Element value) const {
    const State longer = operators::append(op, state, value);
    return is_nan(value) ? state : longer;
  }
  template <int kCount>
  [[nodiscard]] SMEMKIT_INLINE State append_batch(State state,
                                                  const Element (&values)[kCount]) const {
    return op.append_batch(state, values, /*skips_nan=*/true);
  }
  [[nodiscard]] SMEMKIT_INLINE State combine(State a, State b) const { return op.combine(a, b); }
  [[nodiscard]] SMEMKIT_INLINE Element finish(State all) const {
    const Element result = op.finish(all);
    return all.count < min_count ? kNan<Element> : result;
  }

  template <HasAround Inner = Op>
  [[nodiscard]] SMEMKIT_INLINE auto around(State core) const {
    const auto cheaper = static_cast<const Inner&>(op).around(core);
    return Rolling<std::remove_const_t<decltype(cheaper)>>{cheaper, min_count};
  }
  template <class Core>
  [[nodiscard]] SMEMKIT_INLINE State from(Core core) const {
    return op.from(core);
  }

  Op op;
  Element min_count;
};

}  // namespace smemkit::operators
