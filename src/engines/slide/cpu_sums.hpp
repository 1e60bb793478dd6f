#pragma once

#include <cstdint>

// The moving average's loops, on dense tiles in which each column is a piece of one line.
namespace smemkit::cpu {

inline constexpr int64_t kMostLines = 512;

/// Adding it changes nothing, not even the sign of a zero.
inline constexpr double kNothing = -0.0;

/// `count` pairs of blocks, each `rows` x `cols`. Window `r` of a pair holds the left block's rows
/// from `r` on and the right block's rows before `r`.
struct BlockPairs {
  const double* left;
  const double* right;
  int64_t count;
  int64_t rows;
  int64_t cols;
};

/// Sums the two parts of each window, starting a suffix from its column's seed. `prefixes` may be
/// exactly `blocks.right`.
void sum_blocks(const BlockPairs& blocks, const double* seeds, double* suffixes, double* prefixes);

/// Turns `suffixes` into the windows' means.
void join_and_divide(double* suffixes, const double* prefixes, int64_t count, double divisor);

/// Adds each column's sum to its total.
void add_rows(const double* values, int64_t rows, int64_t cols, double* totals);

}  // namespace smemkit::cpu
