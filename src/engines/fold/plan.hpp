#pragma once

#include <cstdint>

#include "engines/common/staged_matrix.hpp"
#include "engines/fold/problem.hpp"

// On a GPU, a first pass folds elements. Unless that leaves one state per result, further passes
// merge the states.
namespace smemkit {

inline constexpr int kFoldChunkBytes = 16;
inline constexpr int kFoldThreads = 128;
inline constexpr int kFoldBlocksPerSm = 6;
inline constexpr int kShortLinesPerThread = 4;
/// Bytes of input per byte of the states of a line's parts, which keeps those under 2%.
inline constexpr int kLeastShrinking = 128;

inline bool is_folded(const Axis& axis) { return axis.role == kFolded; }

/// Folds each `length` rows (a line) of a matrix, column by column.
///
/// Short lines go several to a tile. A long line is cut into `parts` of a few tiles, one part per
/// block. A team of threads works on each line's column.
struct ElementPass {
  StagedMatrix in;
  DType dtype;
  int64_t lines;
  int64_t length;
  int64_t rows_per_part;
  Divisor parts;
  Divisor strips;
  int64_t blocks;
  int lines_per_tile;
  int rows_per_tile;  ///< Of one line.
  int team_log2;
  /// A tile takes this many more columns on each side where the matrix has them, so that whole
  /// chunks cover its own. Ends of 1 or 2 bytes cannot be copied asynchronously.
  int margin_cols;
  /// If not 0, lines are so short that a thread takes several at once. A tile's results then lie
  /// evenly, this many bytes apart.
  int short_step_bytes;
  /// Lines of even length would put a warp in few banks, so in line `l` of a tile a thread takes
  /// its rows in another order: their numbers are XORed with `((l >> shift) * scale) & mask`.
  struct {
    int shift;
    int scale;
    int mask;
  } swizzle;
  /// An element's index is the sum of `first`, its line's part and its row's part.
  struct {
    int64_t first;
    Indexer<1> of_line;  ///< By `line * cols + col`.
    Indexer<1> of_row;
    bool grows;  ///< From each row to the next.
  } index;
  Indexer<1> out_offset;  ///< By `(line * parts + part) * cols + col`.
};

/// Merges `length` states for each result. A block takes one of its `parts` for some neighbouring
/// results, with a team of threads for each.
struct StatePass {
  int64_t results;
  int64_t length;
  int64_t state_step;
  int states_per_part;
  Divisor result_groups;
  int64_t blocks;
  int results_per_block_log2;
  Indexer<1> result_offset;
  Indexer<1> out_offset;  ///< By `part * results + result`.
};

/// Each planner takes the axes that remain to be folded, and replaces them with those that its pass
/// leaves, over a dense array. The GPU holds `resident_blocks` at once.
ElementPass plan_element_pass(const FoldProblem& problem, int state_bytes, int resident_blocks,
                              Axes& axes);
/// At most one of the axes is folded.
StatePass plan_state_pass(Axes& axes);

/// Makes `axes` the dense input of the next pass, with at most one that is folded, and returns
/// where this one writes.
Indexer<1> hand_on(Axes& axes);

/// Whether no pass need follow the one that left `axes`, which therefore wrote to the output.
bool is_finished(const Axes& axes);

}  // namespace smemkit
