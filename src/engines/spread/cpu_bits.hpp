#pragma once

#include <cstdint>

#include "engines/neighbourhood/layout.hpp"

namespace smemkit::spread {

using Word = uint64_t;
inline constexpr int kWordBits = 64;
/// Words that a step takes together.
inline constexpr int64_t kBlockWords = 16;

/// An array as one long line of bits. Padding follows each axis, and a margin lies at both ends of
/// the line, so that a neighbour is a fixed distance away, even if it is outside the array.
class BitLayout {
 public:
  /// For windows that reach as far as the filter's, in either direction. That leaves out the
  /// neighbours that are a whole axis away, which are outside for every element.
  explicit BitLayout(const Filter& filter);

  /// The words between the margins are whole blocks.
  [[nodiscard]] int64_t first_word() const { return margin_words_; }
  [[nodiscard]] int64_t blocks() const { return blocks_; }
  [[nodiscard]] int64_t words() const { return blocks_ * kBlockWords + 2 * margin_words_; }

  /// In bits, between neighbours along `axis`.
  [[nodiscard]] int64_t pitch(int axis) const { return pitches_[axis]; }

  /// Padding and margins get `outside`. An array with no data is all true.
  void pack(const FilterArray& array, bool outside, Word* bits) const;
  void unpack(const Word* bits, const FilterArray& bools) const;

 private:
  template <class Visit>
  void for_each_run(const FilterArray& array, Visit visit) const;

  PerAxis extents_;
  PerAxis pitches_;
  int64_t margin_words_;
  int64_t blocks_;
};

}  // namespace smemkit::spread
