#pragma once

#include <optional>

#include "engines/scan/problem.hpp"

// Short contiguous lines of whole chunks need no tile: a few lanes scan each in their registers.
namespace smemkit {

inline constexpr int kWarpLineThreads = 128;
inline constexpr int kStepsAtOnce = 4;

/// In one step, each lane of a team takes a chunk. A team takes its lines one after another.
struct WarpLines {
  const void* in;
  void* out;
  DType dtype;
  int64_t lines;
  int chunks;  ///< In a line.
  int team_log2;
  int lines_per_team;
  int64_t blocks;
};

/// For an operator that works in float32. Nothing unless the scan is forward and inclusive, and
/// keeps its type.
std::optional<WarpLines> plan_warp_lines(const ScanProblem& problem);

}  // namespace smemkit
