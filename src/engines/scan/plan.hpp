#pragma once

#include <cstdint>

#include "engines/common/staged_matrix.hpp"
#include "engines/scan/problem.hpp"

namespace smemkit {

inline constexpr int kScanThreads = 256;

/// The base of the tree of carries, as a power of two. A single column is read by a warp, a total
/// per lane; otherwise each thread reads its own column.
SMEMKIT_HOST_DEVICE constexpr int carry_digit_bits(int64_t cols) { return cols == 1 ? 5 : 3; }

/// Every scan runs down the columns of a matrix, and starts afresh each `length` rows: the scanned
/// axis and the slower ones are the rows, the faster ones the columns. In a tile, each thread takes
/// `rows_per_thread` rows of one column; the threads of one such band are a group.
struct ScanPlan {
  StagedMatrix in;
  StagedMatrix out;
  int64_t rows;
  Divisor length;
  Divisor strips;     ///< Tiles side by side.
  int64_t row_tiles;  ///< Tiles one below the other.
  int tile_rows;
  Divisor rows_per_tile;  ///< The same, to divide by.
  int rows_per_thread;
  int groups;
  bool shares_tile;  ///< The results replace the inputs in shared memory.
  bool carries;      ///< Lines cross from tile to tile.
  int carry_levels;
  /// A tile waits for the slowest load above it, so each fetches one this far below into the cache.
  int prefetch_tiles;
  bool exclusive;
};

ScanPlan plan_scan(const ScanProblem& problem, int shared_bytes_per_block);

}  // namespace smemkit
