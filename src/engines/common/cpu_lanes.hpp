#pragma once

namespace smemkit::cpu {

// Spelt as a vector, since the compiler leaves an array of doubles in memory.
using Four [[gnu::vector_size(4 * sizeof(double))]] = double;

template <class Lanes>
struct [[gnu::packed, gnu::may_alias]] Unaligned {
  Lanes lanes;
};

}  // namespace smemkit::cpu
