#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "operators/extreme.hpp"

namespace smemkit::operators {

/// A uint64_t that pads no state of 32-bit words.
struct SplitWord {
  SplitWord() = default;
  SMEMKIT_INLINE SplitWord(uint64_t value) : low(value), high(value >> 32) {}
  SMEMKIT_INLINE operator uint64_t() const { return uint64_t{high} << 32 | low; }

  uint32_t low, high;
};

/// The index of the least element or the greatest, where a NaN wins. Among equals it is the lowest
/// index, in whatever order they come. With no element it is -1.
template <class T>
class ExtremeIndex {
  using Key = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;
  static constexpr Key kLastKey = std::numeric_limits<Key>::max();

 public:
  using Element = T;
  struct State {
    Key key;  ///< Orders as the ranked element does.
    /// Unsigned, so that -1 loses every tie.
    std::conditional_t<sizeof(T) == 4, SplitWord, uint64_t> index;
  };
  static constexpr bool kTakesIndex = true;
  static constexpr bool kAppendsBatches = true;

  ExtremeIndex(DType dtype, bool greatest) : ranking_(dtype, greatest) {}

  SMEMKIT_INLINE static State identity() { return {kLastKey, UINT64_MAX}; }
  [[nodiscard]] SMEMKIT_INLINE State lift(T value, int64_t index) const {
    return {key_of(ranking_(value)), static_cast<uint64_t>(index)};
  }
  SMEMKIT_INLINE static State combine(State a, State b) {
    const bool is_less = b.key < a.key;
    const bool is_equal = b.key == a.key;
    const bool is_earlier = b.index < a.index;
    const bool takes_b = is_less | (is_equal & is_earlier);
    return {takes_b ? b.key : a.key, takes_b ? b.index : a.index};
  }
  /// Only the batch's winner needs a key.
  template <int kCount>
  [[nodiscard]] SMEMKIT_INLINE State append_batch(State state, const T (&values)[kCount],
                                                  bool skips_nan,
                                                  const uint32_t (&indices)[kCount]) const {
    const auto first_where = [&](auto holds) {
      uint32_t first = UINT32_MAX;
      for (int k = 0; k < kCount; ++k) {
        if (holds(values[k])) first = least(first, indices[k]);
      }
      return first;
    };
    T best = ranking_(values[0]);
    for (int k = 1; k < kCount; ++k) best = least_number(best, ranking_(values[k]));
    if constexpr (std::is_floating_point_v<T>) {
      T sum = values[0];
      for (int k = 1; k < kCount; ++k) sum += values[k];
      if (!skips_nan && is_nan(sum)) {
        const uint32_t first = first_where([](T value) { return is_nan(value); });
        if (first != UINT32_MAX) return combine(state, lift(sum, first));
      }
    }
    const T winner = ranking_(best);
    const State longer =
        combine(state, {key_of(best), first_where([&](T value) { return value == winner; })});
    return is_nan(best) ? state : longer;
  }
  SMEMKIT_INLINE static int64_t finish(State all) { return static_cast<int64_t>(all.index); }
  SMEMKIT_INLINE static State with_index(State state, int64_t index) {
    return {state.key, static_cast<uint64_t>(index)};
  }

 private:
  /// The lesser; a NaN loses.
  SMEMKIT_INLINE static T least_number(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
      return least(a, b);
    } else {
      return std::fmin(a, b);
    }
  }

  SMEMKIT_INLINE static Key key_of(T value) {
    if constexpr (std::is_integral_v<T>) {
      return value;
    } else {
      const T canonical = value + 0;  // Both zeros are one.
      Key bits = 0;
      memcpy(&bits, &canonical, sizeof(T));
      return is_nan(canonical) ? -kLastKey : bits ^ (bits >> (8 * sizeof(T) - 1) & kLastKey);
    }
  }

  Ranking<T> ranking_;
};

}  // namespace smemkit::operators
