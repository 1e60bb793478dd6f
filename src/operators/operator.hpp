#pragma once

#include <utility>

#include "smemkit/api.hpp"

// An operator is an algebra, and knows nothing of tiles, threads or devices. It is a small value,
// whose members are its settings, with:
//
//   Element               the type that arrays are read as
//   State                 whole 32-bit words with no padding; it stands for some elements in a row
//   identity()            the state of no elements
//   lift(element)         the state of one
//   combine(a, b)         the state of a's elements and then b's; associative
//   finish(state)         the result
//   append(state, element)   optional: a faster `combine(state, lift(element))`
//   append_batch(state, elements, skips_nan)   optional, with `kAppendsBatches`: the same for a few
//
// An operator that sets `kInputs = 2` lifts an element of each of two arrays, and one that sets
// `kTakesIndex` lifts an element and its index, and has `with_index(state, index)`.

/// Marks an operator's functions.
#define SMEMKIT_INLINE SMEMKIT_HOST_DEVICE inline __attribute__((always_inline))

namespace smemkit::operators {

template <class Op>
using ResultOf = decltype(std::declval<const Op&>().finish(typename Op::State{}));

template <class Op>
concept TakesTwoInputs = Op::kInputs == 2;

template <class Op>
concept TakesIndex = Op::kTakesIndex;

template <class Op>
concept AppendsBatches = Op::kAppendsBatches;

/// An engine should append few elements to a large state: it pays to combine them first.
template <class Op>
concept RoundsAtEachStep = Op::kRoundsAtEachStep;

// nvcc takes these two for false if they are written where they are used.
template <class Op, class... Lifted>
concept HasAppend = requires(const Op& op, typename Op::State state, Lifted... lifted) {
  op.append(state, lifted...);
};
template <class Op>
concept HasStart = requires(const Op& op, typename Op::Element initial) { op.start(initial); };

/// The state of `state`'s elements and one more.
template <class Op, class... Lifted>
SMEMKIT_INLINE typename Op::State append(const Op& op, typename Op::State state, Lifted... lifted) {
  if constexpr (HasAppend<Op, Lifted...>) {
    return op.append(state, lifted...);
  } else {
    return op.combine(state, op.lift(lifted...));
  }
}

/// The state that a line starts from: `start(initial)`, for an operator that has it.
template <class Op>
SMEMKIT_INLINE typename Op::State start(const Op& op, [[maybe_unused]] double initial) {
  if constexpr (HasStart<Op>) {
    return op.start(static_cast<typename Op::Element>(initial));
  } else {
    return op.identity();
  }
}

}  // namespace smemkit::operators
