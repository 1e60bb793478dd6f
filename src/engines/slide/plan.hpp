#pragma once

#include <cstdint>
#include <optional>

#include "backend/cuda_device.hpp"
#include "engines/slide/columns_plan.hpp"

// How a GPU slides. A block takes a tile of a few lines, with the halo that its windows reach, and
// a thread takes a run of results in one line. Where the halo would be too long, the block leaves
// out a gap of whole tiles that all its windows hold, whose state earlier blocks provide.
namespace smemkit {

/// The planner's choice.
struct SlideShape {
  int lines;
  int runs;  ///< Of results, in each line.
  int threads;
  bool has_gap;
};

/// A shape, and what follows from it.
struct SlidePlan {
  SlideLayout layout;
  SlideShape shape;
  int tile_length;
  int64_t tiles;  ///< In a line.
  /// Its blocks are the tiles, after those that only provide the first gaps.
  GapTree gaps;
  int64_t window;  ///< Less the gap.
};

SlidePlan plan_with(const SlideLayout& layout, SlideShape shape);

/// The plan of least estimated cost, for a problem whose laps have been taken.
SlidePlan plan_slide(const SlideLayout& layout, const GpuLimits& limits);

/// The plan of the columns kernel, where that beats `tiled`.
std::optional<ColumnsPlan> cheaper_columns(const SlideProblem& problem, const SlidePlan& tiled);

/// Roughly how long a problem takes, as the bytes that a device copy moves in that time.
double slide_cost(SlideProblem problem);

}  // namespace smemkit
