#pragma once

#include <cstdint>

#include "backend/cuda_device.hpp"
#include "engines/common/axes.hpp"
#include "engines/slide/problem.hpp"

// How a GPU slides. A block takes a tile of a few lines, with the halo that its windows reach, and
// a thread takes a run of results in one line. Where the halo would be too long, the block leaves
// out a gap of whole tiles that all its windows hold, whose state earlier launches provide.
namespace smemkit {

/// Odd, so that threads whose runs lie end to end use different banks.
constexpr int slide_run_length(int element_bytes) { return element_bytes == 8 ? 9 : 17; }

inline constexpr int kLongestSlideRun = slide_run_length(4);
inline constexpr int kMostSlideThreads = 512;

/// Whether a run's suffixes leave a thread within 64 registers.
constexpr bool is_light_state(int state_bytes) { return state_bytes <= 8; }

/// What a plan depends on.
struct SlideLayout {
  Axes lines;  ///< With strides in the input and the output.
  int64_t line_count;
  Axis along;
  int64_t length;  ///< Of the results.
  int64_t window;
  bool in_interleaves;  ///< Neighbouring lines lie closer than a line's elements.
  bool out_interleaves;
  int in_bytes;
  int out_bytes;
  DType working;
  int element_bytes;
  int state_bytes;
  int run;
};

SlideLayout layout_of(const SlideProblem& problem);

/// The planner's choice.
struct SlideShape {
  int lines;
  int runs;  ///< Of results, in each line.
  int threads;
  bool has_gap;
  int strip_lines;  ///< Blocks go along so many lines at a time, to find their halos in the cache.
};

/// A tile in shared memory.
struct TileCells {
  int per_line;
  int line_pitch;
  int position_pitch;
  int count;
};

/// A shape, and what follows from it.
struct SlidePlan {
  SlideLayout layout;
  SlideShape shape;
  int tile_length;
  int64_t tiles;  ///< In a line.
  int64_t gap_tiles;
  int64_t window;  ///< Less the gap.
};

SlidePlan plan_with(const SlideLayout& layout, SlideShape shape);

TileCells tile_cells(const SlideLayout& layout, int lines, int runs, int window);

/// How many totals of runs make a middle; 0 where its elements are few enough to take one by one.
int middle_runs_of(const SlideLayout& layout, int window, bool has_gap);

/// The plan of least estimated cost, for a problem whose laps have been taken.
SlidePlan plan_slide(const SlideLayout& layout, const GpuLimits& limits);

/// Roughly how long a problem takes, as the bytes that a device copy moves in that time.
double slide_cost(SlideProblem problem);

}  // namespace smemkit
