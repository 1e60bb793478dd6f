#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "operators/extreme.hpp"

namespace smemkit::operators {

/// The index of the least element or the greatest, where a NaN wins. Among equals it is the lowest
/// index, in whatever order they come. With no element it is -1.
template <class T>
class ExtremeIndex {
 public:
  using Element = T;
  struct State {
    int64_t key;     ///< Orders as the ranked element does.
    uint64_t index;  ///< Unsigned, so that -1 loses every tie.
  };
  static constexpr bool kTakesIndex = true;

  ExtremeIndex(DType dtype, bool greatest) : ranking_(dtype, greatest) {}

  SMEMKIT_INLINE static State identity() { return {INT64_MAX, UINT64_MAX}; }
  [[nodiscard]] SMEMKIT_INLINE State lift(T value, int64_t index) const {
    return {key_of(ranking_(value)), static_cast<uint64_t>(index)};
  }
  SMEMKIT_INLINE static State combine(State a, State b) {
    return b.key < a.key || (b.key == a.key && b.index < a.index) ? b : a;
  }
  SMEMKIT_INLINE static int64_t finish(State all) { return static_cast<int64_t>(all.index); }

 private:
  SMEMKIT_INLINE static int64_t key_of(T value) {
    if constexpr (std::is_integral_v<T>) {
      return value;
    } else {
      using Bits = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;
      constexpr Bits kMagnitude = sizeof(T) == 4 ? INT32_MAX : INT64_MAX;
      Bits bits = 0;
      memcpy(&bits, &value, sizeof(T));
      const Bits key = bits < 0 ? -(bits & kMagnitude) : bits;
      return is_nan(value) ? -kMagnitude : key;
    }
  }

  Ranking<T> ranking_;
};

}  // namespace smemkit::operators
