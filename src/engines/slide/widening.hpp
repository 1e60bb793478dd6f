#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include "operators/operator.hpp"

// Each of many middles is some neighbouring totals. They are combined by the digits of their
// number: a level gives each middle as many spans as its digit says, and then makes the spans
// wider.
namespace smemkit {

/// A state in memory. It moves in as few accesses as can be, which spares bank conflicts.
template <class State>
struct alignas(std::gcd(sizeof(State), 16)) Stored {
  State state;
};

template <class Index>
struct Widening {
  Index step;          ///< From a span to the one that follows it.
  Index digit_offset;  ///< From a middle's index to the first span that it takes.
  Index middles;
  Index wider_spans;  ///< 0 at the last level.
  int digit;
  int radix;

  [[nodiscard]] SMEMKIT_HOST_DEVICE Index work() const {
    return wider_spans > middles ? wider_spans : middles;
  }

  /// One of the level's `work()` indices, which are independent of each other.
  template <class Op, class State>
  SMEMKIT_INLINE void apply(const Op& op, Index index, const Stored<State>* spans,
                            Stored<State>* wider, Stored<State>* all_middles) const {
    if (index < middles && digit > 0)
      all_middles[index] = before(op, spans + index + digit_offset, digit, all_middles[index]);
    if (index < wider_spans)
      wider[index] = before(op, spans + index, radix - 1, spans[index + (radix - 1) * step]);
  }

 private:
  template <class Op, class State>
  SMEMKIT_INLINE Stored<State> before(const Op& op, const Stored<State>* spans, int count,
                                      Stored<State> rest) const {
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (int k = count - 1; k >= 0; --k) {
      const Stored<State> span = spans[k * step];
      rest.state = op.combine(span.state, rest.state);
    }
    return rest;
  }
};

/// The levels that put `count` totals, `step` apart and from its own index on, before each middle.
template <class Index>
std::vector<Widening<Index>> widenings(Index middles, Index count, Index step, int radix) {
  std::vector<Widening<Index>> levels;
  for (Index spans = middles + (count - 1) * step; count > 0; step *= radix) {
    // Wider spans pay only if a middle takes more than one.
    const Index digit = count < 2 * radix ? count : count % radix;
    count = (count - digit) / radix;
    spans = count > 0 ? spans - (radix - 1) * step : 0;
    levels.push_back({step, count * radix * step, middles, spans, static_cast<int>(digit), radix});
  }
  return levels;
}

}  // namespace smemkit
