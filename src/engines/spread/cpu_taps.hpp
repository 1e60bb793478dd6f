#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engines/spread/cpu_bits.hpp"

namespace smemkit::spread {

/// A distance along the line.
struct Shift {
  explicit Shift(int64_t distance) : words(distance >> 6), bits(distance & (kWordBits - 1)) {}

  /// The word that begins so far from `word`.
  [[nodiscard]] Word read(const Word* word) const {
    return word[words] >> bits | word[words + 1] << 1 << (kWordBits - 1 - bits);
  }

  int64_t words;
  uint64_t bits;
};

/// How a sweep reads a footprint. Its long rows are read from a widened line, in which a bit tells
/// whether any of several in a row is true.
struct Taps {
  /// The distances are sorted and distinct. The centre gets no tap of its own.
  explicit Taps(std::span<const int64_t> distances);

  /// In passes over the line.
  [[nodiscard]] int64_t cost() const;
  /// Writes the widened line, if a tap reads it.
  void widen(const Word* bits, int64_t words, Word* widened) const;

  /// Each doubles the row that a widened bit stands for.
  std::vector<Shift> doublings;
  std::vector<Shift> wide;
  std::vector<Shift> plain;
};

}  // namespace smemkit::spread
