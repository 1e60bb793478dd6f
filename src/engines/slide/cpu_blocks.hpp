#pragma once

#include <array>
#include <cstdint>

#include "engines/common/cpu_states.hpp"
#include "operators/window.hpp"

// The CPU's loops, on dense tiles in which each column is a piece of one line.
namespace smemkit::cpu {

inline constexpr int64_t kMostSlidingLines = 512;
inline constexpr int64_t kLeastVectorLines = 4;

/// `count` pairs of blocks, each `rows` x `cols`. Window `r` of a pair holds the left block's rows
/// from `r` on, its column's middle, and the right block's rows before `r`.
struct BlockPairs {
  const double* left;
  const double* right;
  int64_t count;
  int64_t rows;
  int64_t cols;
};

template <class Op>
struct BlockLoops {
  using State = typename Op::State;
  static constexpr int64_t kTileElements = sizeof(State) == sizeof(double) ? 4096 : 2048;
  // The spare states keep the members of one state in different cache sets.
  using Row = SplitStates<State, kMostSlidingLines + 24>;
  using States = SplitStates<State, kTileElements + 24>;

  struct Parts {
    States suffixes;  // Each with its middle.
    States prefixes;
  };

  /// `results` may be exactly `blocks.left`.
  static void slide(Op op, BlockPairs blocks, const Row* middles, Parts* parts, double* results) {
    if (blocks.cols < kLeastVectorLines) {
      column_by_column(op, blocks, *middles, *parts);
    } else {
      row_by_row(op, blocks, *middles, *parts);
    }
    const int64_t count = blocks.count * blocks.rows * blocks.cols;
#pragma GCC ivdep
    for (int64_t index = 0; index < count; ++index)
      results[index] = op.finish(op.combine(parts->suffixes[index], parts->prefixes[index]));
  }

  /// Appends each column of `values` to its total.
  static void append_rows(Op op, const double* values, int64_t rows, int64_t cols, Row* totals) {
    if (cols >= kLeastVectorLines) {
      for (int64_t row = 0; row < rows; ++row, values += cols) {
#pragma GCC ivdep
        for (int64_t col = 0; col < cols; ++col)
          totals->set(col, operators::append(op, (*totals)[col], values[col]));
      }
      return;
    }
    // Four parts of a column at once, since each step waits for the one before.
    const int64_t quarter = rows / 4;
    for (int64_t col = 0; col < cols; ++col) {
      std::array<State, 4> parts{(*totals)[col], op.identity(), op.identity(), op.identity()};
      for (int64_t row = 0; row < quarter; ++row) {
        for (int k = 0; k < 4; ++k)
          parts[k] = operators::append(op, parts[k], values[(k * quarter + row) * cols + col]);
      }
      for (int64_t row = 4 * quarter; row < rows; ++row)
        parts[3] = operators::append(op, parts[3], values[row * cols + col]);
      totals->set(col, op.combine(op.combine(parts[0], parts[1]), op.combine(parts[2], parts[3])));
    }
  }

 private:
  // The suffix and the prefix share a loop so that each runs while the other waits.
  static void column_by_column(Op op, BlockPairs blocks, const Row& middles, Parts& parts) {
    const auto [left, right, count, rows, cols] = blocks;
    for (int64_t col = 0; col < cols; ++col) {
      for (int64_t block = 0; block < count; ++block) {
        State suffix = middles[col];
        State prefix = op.identity();
        for (int64_t row = 0; row < rows; ++row) {
          const int64_t down = (block * rows + row) * cols + col;
          const int64_t up = (block * rows + rows - 1 - row) * cols + col;
          suffix = operators::prepend(op, left[up], suffix);
          parts.suffixes.set(up, suffix);
          parts.prefixes.set(down, prefix);
          prefix = operators::append(op, prefix, right[down]);
        }
      }
    }
  }

  static void row_by_row(Op op, BlockPairs blocks, const Row& middles, Parts& parts) {
    const auto [left, right, count, rows, cols] = blocks;
    for (int64_t block = 0; block < count; ++block) {
      int64_t down = block * rows * cols;
      int64_t up = down + (rows - 1) * cols;
#pragma GCC ivdep
      for (int64_t col = 0; col < cols; ++col) {
        parts.suffixes.set(up + col, operators::prepend(op, left[up + col], middles[col]));
        parts.prefixes.set(down + col, op.identity());
      }
      for (int64_t row = 1; row < rows; ++row, down += cols, up -= cols) {
#pragma GCC ivdep
        for (int64_t col = 0; col < cols; ++col) {
          parts.suffixes.set(up - cols + col, operators::prepend(op, left[up - cols + col],
                                                                 parts.suffixes[up + col]));
          parts.prefixes.set(down + cols + col,
                             operators::append(op, parts.prefixes[down + col], right[down + col]));
        }
      }
    }
  }
};

}  // namespace smemkit::cpu
