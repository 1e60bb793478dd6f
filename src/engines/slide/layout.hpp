#pragma once

#include <cstdint>

#include "engines/common/indexer.hpp"
#include "engines/slide/gap_tree.hpp"
#include "engines/slide/problem.hpp"

// What the slide engine's planner and kernel agree on.
namespace smemkit {

/// Odd, so that threads whose runs lie end to end use different banks.
constexpr int slide_run_length(int element_bytes) { return element_bytes == 8 ? 9 : 17; }

inline constexpr int kLongestSlideRun = slide_run_length(4);
inline constexpr int kMostSlideThreads = 512;

/// Whether a run's suffixes leave a thread within 64 registers.
constexpr bool is_light_state(int state_bytes) { return state_bytes <= 8; }

/// What a plan depends on.
struct SlideLayout {
  int64_t line_count;
  int64_t length;  ///< Of the results.
  int64_t window;
  int64_t
      skipped_before;   ///< How many of the first window's positions, from its start, add nothing.
  bool in_interleaves;  ///< Neighbouring lines lie closer than a line's elements.
  bool out_interleaves;
  bool has_ragged_rows;  ///< Lines interleave, at a pitch that is not whole chunks.
  int in_bytes;
  int out_bytes;
  DType working;
  int element_bytes;
  int state_bytes;
  int run;
};

SlideLayout layout_of(const SlideProblem& problem);

/// The axes that number the lines, with strides in the input and the output.
Axes line_axes(const SlideProblem& problem);

Indexer<2> line_offsets_bytes(const SlideProblem& problem);

/// The axes that number the blocks, with strides in lines and in blocks along a line. Blocks go
/// along one strip of lines after another, narrow enough that a window's rows stay in the cache.
Axes block_corners(const SlideLayout& layout, int tile_lines, int tile_length, const GapTree& gaps);

/// A tile in shared memory.
struct TileCells {
  int per_line;
  int line_pitch;
  int position_pitch;
  int count;
};

TileCells tile_cells(const SlideLayout& layout, int lines, int runs, int window);

/// How many totals of runs make a middle; 0 where its elements are few enough to take one by one.
int middle_runs_of(const SlideLayout& layout, int window, bool has_gap);

}  // namespace smemkit
