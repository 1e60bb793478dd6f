#pragma once

#include "engines/common/axes.hpp"
#include "engines/permute/problem.hpp"

namespace smemkit {

/// A copy between two strided arrays, in the widest words that stay together and aligned in both.
struct WordCopy {
  static constexpr int kOut = 0;
  static constexpr int kIn = 1;

  char* out;
  const char* in;
  int word_bytes;
  /// Merged, in the output's order, with strides in words.
  Axes axes;

  /// The index of an axis along which `array` is contiguous, or -1.
  [[nodiscard]] int unit_axis(int array) const;
};

WordCopy as_word_copy(const TransposeProblem& problem);

// The strategies, fastest first. Each launches the copy and returns true, if it suits it.

/// A batch of matrices whose rows are 16-byte aligned, and which fill fixed tiles.
bool try_transpose_matrices(const WordCopy& copy, Stream stream);

/// Any permutation of arrays with contiguous runs, at any alignment.
bool try_permute(const WordCopy& copy, Stream stream);

}  // namespace smemkit
