#pragma once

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

/// One level, which costs a barrier.
struct RunWidening {
  static constexpr int kRadix = 4;

  int step;          ///< From a span to the one that follows it.
  int digit_offset;  ///< From a middle's index to the first span that it takes.
  int middles;
  int wider_spans;  ///< 0 at the last level.
  int digit;

  /// The levels that put `count` totals, `step` apart and from its own index on, before each of
  /// `middles` middles.
  static std::vector<RunWidening> levels(int middles, int count, int step) {
    std::vector<RunWidening> all;
    for (int spans = middles + (count - 1) * step; count > 0; step *= kRadix) {
      // Wider spans pay only if a middle takes more than one.
      const int digit = count < 2 * kRadix ? count : count % kRadix;
      count = (count - digit) / kRadix;
      spans = count > 0 ? spans - (kRadix - 1) * step : 0;
      all.push_back({step, count * kRadix * step, middles, spans, digit});
    }
    return all;
  }

#ifdef __CUDACC__
  /// Does the level's work for every `stride`th index from `first` on.
  template <class Op, class Entry>
  __device__ __forceinline__ void apply(const Op& op, int first, int stride, const Entry* spans,
                                        Entry* wider, Entry* all_middles) const {
    const auto prepend = [&](Entry span, Entry& rest) {
      rest.state = op.combine(span.state, rest.state);
    };
#pragma unroll 1
    for (int index = first; index < middles && digit > 0; index += stride) {
      Entry middle = all_middles[index];
      const Entry* span = spans + index + digit_offset + digit * step;
#pragma unroll 1
      for (int k = 0; k < digit; ++k) prepend(*(span -= step), middle);
      all_middles[index] = middle;
    }
#pragma unroll 1
    for (int index = first; index < wider_spans; index += stride) {
      Entry all = spans[index + (kRadix - 1) * step];
#pragma unroll
      for (int k = kRadix - 2; k >= 0; --k) prepend(spans[index + k * step], all);
      wider[index] = all;
    }
  }
#endif
};

}  // namespace smemkit
