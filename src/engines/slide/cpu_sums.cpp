#include "engines/slide/cpu_sums.hpp"

#include <algorithm>
#include <array>

#include "backend/cpu_simd.hpp"

namespace smemkit::cpu {
namespace {

constexpr int64_t kLeastVectorLines = 4;

// The two sums share a loop so that each runs while the other waits.
void sum_column_by_column(BlockPairs blocks, const double* seeds, double* suffixes,
                          double* prefixes) {
  const auto [left, right, count, rows, cols] = blocks;
  for (int64_t col = 0; col < cols; ++col) {
    for (int64_t block = 0; block < count; ++block) {
      double suffix = seeds[col];
      double prefix = kNothing;
      for (int64_t row = 0; row < rows; ++row) {
        const int64_t down = (block * rows + row) * cols + col;
        const int64_t up = (block * rows + rows - 1 - row) * cols + col;
        const double entering = right[down];
        suffixes[up] = suffix += left[up];
        prefixes[down] = prefix;
        prefix += entering;
      }
    }
  }
}

void sum_row_by_row(BlockPairs blocks, const double* seeds, double* suffixes, double* prefixes) {
  const int64_t rows = blocks.rows;
  const int64_t cols = blocks.cols;
  std::array<double, kMostLines> running;
  for (int64_t block = 0; block < blocks.count; ++block) {
    std::fill_n(running.data(), cols, kNothing);
    const double* later = seeds;
    for (int64_t row = 0; row < rows; ++row) {
      const int64_t down = (block * rows + row) * cols;
      const int64_t up = (block * rows + rows - 1 - row) * cols;
#pragma omp simd
      for (int64_t col = 0; col < cols; ++col) {
        const double entering = blocks.right[down + col];
        suffixes[up + col] = later[col] + blocks.left[up + col];
        prefixes[down + col] = running[col];
        running[col] += entering;
      }
      later = suffixes + up;
    }
  }
}

void means(double* suffixes, const double* prefixes, int64_t count, double divisor) {
#pragma omp simd
  for (int64_t index = 0; index < count; ++index) {
    suffixes[index] = (suffixes[index] + prefixes[index]) / divisor;
  }
}

}  // namespace

void sum_blocks(const BlockPairs& blocks, const double* seeds, double* suffixes, double* prefixes) {
  const auto kernel =
      blocks.cols < kLeastVectorLines ? sum_column_by_column : vectorised<sum_row_by_row>();
  kernel(blocks, seeds, suffixes, prefixes);
}

void join_and_divide(double* suffixes, const double* prefixes, int64_t count, double divisor) {
  vectorised<means>()(suffixes, prefixes, count, divisor);
}

void add_rows(const double* values, int64_t rows, int64_t cols, double* totals) {
  for (int64_t col = 0; col < cols; ++col) {
    std::array<double, 4> partials{kNothing, kNothing, kNothing, kNothing};
    int64_t row = 0;
    for (; row + 4 <= rows; row += 4) {
      for (int64_t next = 0; next < 4; ++next) partials[next] += values[(row + next) * cols + col];
    }
    for (; row < rows; ++row) partials[0] += values[row * cols + col];
    totals[col] += (partials[0] + partials[1]) + (partials[2] + partials[3]);
  }
}

}  // namespace smemkit::cpu
