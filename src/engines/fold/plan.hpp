#pragma once

#include <cstdint>

#include "engines/common/staged_matrix.hpp"

namespace smemkit {

inline constexpr int kReduceThreads = 256;

/// The `Axis::role` of a reduced axis.
inline constexpr int kReduced = 1;

/// One launch, which reduces each `length` rows (a line) of a matrix, column by column.
///
/// Short lines go several to a tile. A long line is cut into `splits` parts of a few tiles, one
/// part per block, and a later pass reduces the parts. A team of threads works on each result.
struct ReducePass {
  StagedMatrix in;
  int64_t lines;
  int64_t length;
  int64_t rows_per_block;  ///< Of one line.
  Divisor splits;
  Divisor strips;
  int64_t blocks;
  int lines_per_tile;
  int rows_per_tile;  ///< Of one line.
  int team_log2;
  /// Lines of even length would put a warp in few banks, so line `l` of a tile starts its loop
  /// `((l >> shift) * scale) & mask` steps in, and wraps.
  struct {
    int shift;
    int scale;
    int mask;
  } rotation;
  Indexer<1> out_offset;  ///< Of `(line * splits + split) * cols + col`.

  bool is_last;
  /// Elements in its output, which is dense unless the pass is the last.
  int64_t out_size;
};

/// Plans the next pass over `axes`, which hold the input's and the final output's strides, and
/// replaces them with the axes that remain. No kept axis is empty.
ReducePass plan_reduce_pass(const void* in, int element_bytes, int accumulator_bytes, Axes& axes);

}  // namespace smemkit
