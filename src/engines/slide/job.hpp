#pragma once

#include <cstdint>

#include "engines/common/indexer.hpp"
#include "engines/slide/gap_tree.hpp"
#include "engines/slide/laps.hpp"
#include "engines/slide/plan.hpp"
#include "engines/slide/widening.hpp"

// What one launch of the slide kernel is told.
namespace smemkit {

/// Whether elements that are not of the working type move in chunks too.
constexpr bool converts_chunks(int element_bytes) { return element_bytes == 4; }

/// An array's lines, and how a block's threads share a tile of them.
struct SlideArray {
  char* data;
  DType dtype;
  int64_t length;
  int64_t stride_bytes;
  bool lanes_go_along;  ///< Neighbouring threads take one line; otherwise, one position.
  SmallDivisor lanes;   ///< How many threads do so.
  /// A chunk is 16 bytes of cells, whose elements are neighbours too. It may be of one line, where
  /// that is aligned, or else of several lines.
  bool has_chunks_along;
  int lines_per_lane;
};

/// Numbers the runs of a tile in the order in which they lie in shared memory.
struct RunGrid {
  struct Place {
    int line, run;
  };

  RunGrid() = default;
  RunGrid(int lines, int runs, bool interleaved)
      : count(lines * runs),
        line_step(interleaved ? 1 : runs),
        run_step(interleaved ? lines : 1),
        interleaved_(interleaved),
        inner_(interleaved ? lines : runs) {}

  [[nodiscard]] SMEMKIT_HOST_DEVICE Place place(int number) const {
    const int inner = inner_.split(number);
    return interleaved_ ? Place{inner, number} : Place{number, inner};
  }
  [[nodiscard]] SMEMKIT_HOST_DEVICE int number(Place place) const {
    return place.line * line_step + place.run * run_step;
  }

  int count = 0;
  int line_step = 0;
  int run_step = 0;

 private:
  bool interleaved_ = false;
  SmallDivisor inner_;
};

struct SlideJob {
  static constexpr int kMostLevels = 7;

  SlideArray in;
  SlideArray out;
  Indexer<2> line_offsets;  ///< In bytes, in the input and the output.
  Indexer<2> corner;        ///< A block's first line, and its number along them.
  unsigned blocks;
  unsigned threads;
  int64_t lines;
  int64_t start;
  int64_t skipped_before;
  Mode mode;
  double cval;

  int tile_lines;
  int tile_runs;
  int tile_length;
  TileCells cells;
  RunGrid result_runs;

  int window;     ///< Less the gap.
  uint32_t cuts;  ///< As `slide_run` takes them.
  /// A short middle is the cells of a run's line from `middle_start` to before `window`.
  int middle_start;
  /// A long one is `middle_runs` totals, and the first `head` cells of the run after those.
  int middle_runs;
  int head;
  RunGrid total_runs;  ///< From the tile's second run on; none if middles are short.
  int level_count;
  RunWidening levels[kMostLevels];

  int64_t gap;  ///< The positions that are left out after a tile's first `tile_length` cells.
  GapTree gaps;
  int64_t lead_blocks;
  /// How many lanes share a line's total, and its gap.
  int publishing_team_log2;
  int collecting_team_log2;

  int lap_count;
  const void* lap_totals;  ///< By lap and line.
  double lap_times[kMostLaps];
};

/// The job that writes a problem's results, without its laps and the memory of its gaps.
SlideJob slide_job(const SlideProblem& problem, const SlidePlan& plan);

/// The problem of totalling a lap once for each line, into `totals`.
SlideProblem lap_problem(const SlideProblem& problem, const SlideLayout& layout, const Lap& lap,
                         void* totals);

}  // namespace smemkit
