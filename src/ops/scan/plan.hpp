#pragma once

#include <cstdint>

#include "ops/common/staged_matrix.hpp"
#include "ops/scan/problem.hpp"

namespace smemkit {

inline constexpr int kScanThreads = 256;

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
  bool ticket;
  bool exclusive;
};

ScanPlan plan_scan(const ScanProblem& problem);

}  // namespace smemkit
