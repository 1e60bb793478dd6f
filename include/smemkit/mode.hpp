#pragma once

#include "smemkit/api.hpp"

namespace smemkit {

/// How a line `a b c d` continues past its ends; the names are `scipy.ndimage`'s.
enum class Mode {
  kReflect,   ///< `c b a | a b c d | d c b`
  kMirror,    ///< `d c b | a b c d | c b a`
  kNearest,   ///< `a a a | a b c d | d d d`
  kWrap,      ///< `b c d | a b c d | a b c`
  kConstant,  ///< `k k k | a b c d | k k k`, where k is `cval`
};

/// The element that position `index`, however far outside, stands for in a line of `size` >= 1
/// elements; -1 where it stands for the constant. `Index` is signed and holds 2 x `size`.
template <class Index>
SMEMKIT_HOST_DEVICE constexpr Index source_index(Index index, Index size, Mode mode) {
  if (index >= 0 && index < size) return index;
  if (mode == Mode::kConstant) return -1;
  if (mode == Mode::kNearest || size == 1) return index < 0 ? 0 : size - 1;
  const Index period = mode == Mode::kWrap ? size : 2 * size - (mode == Mode::kMirror ? 2 : 0);
  if (index < -period || index >= 2 * period) index %= period;  // Rare, and slow on a GPU.
  if (index < 0) index += period;
  if (index >= period) index -= period;
  return index < size ? index : period - index - (mode == Mode::kReflect ? 1 : 0);
}

}  // namespace smemkit
