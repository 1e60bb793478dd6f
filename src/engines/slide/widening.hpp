#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include "operators/operator.hpp"

// Each of many middles is some neighbouring totals. They are combined by the digits of their
// number: a level gives each middle as many spans as its digit says, and then widens the spans.
namespace smemkit {

/// A state in memory. It moves in as few accesses as can be, which spares bank conflicts.
template <class State>
struct alignas(std::gcd(sizeof(State), 16)) Stored {
  State state;
};

template <class Index, int kRadix>
struct Widening {
  Index step;          ///< From a span to the one that follows it.
  Index digit_offset;  ///< From a middle's index to the first span that it takes.
  Index middles;
  Index wider_spans;  ///< 0 at the last level.
  int digit;

  /// The levels that put `count` totals, `step` apart and from its own index on, before each of
  /// `middles` middles.
  static std::vector<Widening> levels(Index middles, Index count, Index step) {
    std::vector<Widening> all;
    for (Index spans = middles + (count - 1) * step; count > 0; step *= kRadix) {
      // Wider spans pay only if a middle takes more than one.
      const Index digit = count < 2 * kRadix ? count : count % kRadix;
      count = (count - digit) / kRadix;
      spans = count > 0 ? spans - (kRadix - 1) * step : 0;
      all.push_back({step, count * kRadix * step, middles, spans, static_cast<int>(digit)});
    }
    return all;
  }

#ifdef __CUDACC__
  /// Does the level's work for every `stride`th index from `first` on.
  template <class Op, class Entry>
  __device__ __forceinline__ void apply(const Op& op, Index first, Index stride, const Entry* spans,
                                        Entry* wider, Entry* all_middles) const {
    const auto prepend = [&](Entry span, Entry& rest) {
      rest.state = op.combine(span.state, rest.state);
    };
#pragma unroll 1
    for (Index index = first; index < middles && digit > 0; index += stride) {
      Entry middle = all_middles[index];
      const Entry* span = spans + index + digit_offset + digit * step;
#pragma unroll 1
      for (int k = 0; k < digit; ++k) prepend(*(span -= step), middle);
      all_middles[index] = middle;
    }
#pragma unroll 1
    for (Index index = first; index < wider_spans; index += stride) {
      Entry all = spans[index + (kRadix - 1) * step];
#pragma unroll
      for (int k = kRadix - 2; k >= 0; --k) prepend(spans[index + k * step], all);
      wider[index] = all;
    }
  }
#endif
};

/// Of the totals of runs, in shared memory, where a level costs a barrier.
using RunWidening = Widening<int, 4>;
/// Of the totals of tiles, in global memory, where a level costs a launch.
using TileWidening = Widening<int64_t, 8>;

}  // namespace smemkit
