#include "engines/scan/plan.hpp"

#include <algorithm>
#include <bit>

#include "engines/common/arithmetic.hpp"

namespace smemkit {
namespace {

constexpr int kScanned = 1;
// Both are the best measured on an H100.
constexpr int kBytesPerThread = 200;
constexpr int kPrefetchBytes = 2 << 20;
constexpr int kMostTileBytes = 72 * 1024;

/// The problem as a matrix.
struct ScanMatrix {
  Axes rows;
  Axes cols;
  int64_t length = 1;
  int element_bytes = 0;         ///< Of the widest array.
  bool factor_has_rows = false;  ///< It is not broadcast along them.
  bool factor_has_cols = false;

  [[nodiscard]] bool has_full_factor() const {
    return factor_has_rows && (factor_has_cols || cols.empty());
  }
};

int bytes_per_element(const View& view) { return static_cast<int>(size_of(view.dtype())); }

ScanMatrix as_matrix(const ScanProblem& problem) {
  Axes axes = problem.axes();
  axes[problem.axis].role = kScanned;
  axes = simplified(axes, ScanProblem::kOut);
  ScanMatrix matrix{axes};
  const auto scanned = std::ranges::find(axes, kScanned, &Axis::role);
  if (scanned != axes.end())
    matrix = {{axes.begin(), scanned + 1}, {scanned + 1, axes.end()}, scanned->extent};
  for (const View* view : {&problem.in, &problem.out, problem.factor.array()}) {
    if (view != nullptr)
      matrix.element_bytes = std::max(matrix.element_bytes, bytes_per_element(*view));
  }
  const auto moves_factor = [](const Axis& axis) {
    return axis.strides[ScanProblem::kFactor] != 0;
  };
  matrix.factor_has_rows = std::ranges::any_of(matrix.rows, moves_factor);
  matrix.factor_has_cols = std::ranges::any_of(matrix.cols, moves_factor);
  return matrix;
}

/// Tiles that hand on a state per column must be tall, to keep those within `share` of the array.
int widest_carrying_tile(int bytes_per_thread, int state_bytes, double share) {
  const double carry_bytes = carry_words(state_bytes) * 8 * 8.0 / 7;  // With the upper levels.
  int cols = 64;
  while (cols > 4 && carry_bytes > share * bytes_per_thread * kScanThreads / cols) cols /= 2;
  return cols;
}

/// Sets the tiles' height, and returns their width.
int plan_tile_shape(ScanPlan& plan, const ScanMatrix& matrix, int widest_carrying) {
  // Tiles of whole lines can be as wide as the lines are short.
  const int64_t groups_per_line = ceil_div(matrix.length, plan.rows_per_thread);
  int widest = std::max(widest_carrying, static_cast<int>(kScanThreads / groups_per_line) & -32);
  if (plan.rows < plan.rows_per_thread)
    widest *= plan.rows_per_thread / static_cast<int>(plan.rows);
  const int tile_cols = strip_width(size_of(matrix.cols), widest, matrix.element_bytes);
  plan.groups = std::max(kScanThreads / tile_cols, 1);

  const int most_rows = plan.groups * plan.rows_per_thread;
  const int64_t whole_lines = most_rows / matrix.length * matrix.length;
  const bool lines_fill_tile = whole_lines >= std::min<int64_t>(plan.rows, most_rows * 3 / 4);
  plan.carries = whole_lines == 0 || (!lines_fill_tile && tile_cols <= widest_carrying);
  plan.tile_rows = static_cast<int>(std::min(plan.rows, plan.carries ? most_rows : whole_lines));
  return tile_cols;
}

/// Each thread takes about `bytes_per_thread` of the widest array.
ScanPlan plan_tiles(const ScanProblem& problem, const ScanMatrix& matrix, int state_bytes,
                    int bytes_per_thread) {
  ScanPlan plan{.rows = size_of(matrix.rows), .length = Divisor(matrix.length)};
  // An odd number of words per thread puts the lanes of a warp in different banks.
  const int word_bytes = std::max(matrix.element_bytes, 4);
  bytes_per_thread = (bytes_per_thread / word_bytes | 1) * word_bytes;
  plan.rows_per_thread = bytes_per_thread / matrix.element_bytes;

  const double share = matrix.has_full_factor() || state_bytes > 16 ? 0.03 : 0.02;
  const int tile_cols =
      plan_tile_shape(plan, matrix, widest_carrying_tile(bytes_per_thread, state_bytes, share));
  const int64_t cols = size_of(matrix.cols);
  plan.strips = Divisor(ceil_div(cols, tile_cols));
  plan.rows_per_tile = Divisor(plan.tile_rows);
  plan.row_tiles = ceil_div(plan.rows, plan.tile_rows);
  const int tile_bits = std::bit_width(static_cast<uint64_t>(plan.row_tiles - 1));
  plan.carry_levels = std::max(ceil_div(tile_bits, carry_digit_bits(cols)), 1);

  const auto stage = [&](const View& view, int array) {
    return stage_matrix(view.data(), bytes_per_element(view), matrix.rows, matrix.cols, array,
                        plan.tile_rows, tile_cols);
  };
  plan.in = stage(problem.in, ScanProblem::kIn);
  plan.out = stage(problem.out, ScanProblem::kOut);
  if (const View* factor = problem.factor.array()) {
    plan.factor_has_rows = matrix.factor_has_rows;
    plan.factor_has_cols = matrix.factor_has_cols;
    plan.factor = stage_matrix(
        factor->data(), bytes_per_element(*factor), plan.factor_has_rows ? matrix.rows : Axes{},
        plan.factor_has_cols ? matrix.cols : Axes{}, ScanProblem::kFactor,
        plan.factor_has_rows ? plan.tile_rows : 1, plan.factor_has_cols ? tile_cols : 1);
    plan.factor_dtype = factor->dtype();
  }
  plan.shares_tile = plan.in.lies_like(plan.out);
  if (plan.carries && plan.in.kind == StagedMatrix::Kind::kFlat)
    plan.prefetch_tiles = kPrefetchBytes / (plan.in.shared_bytes + plan.factor.shared_bytes);
  return plan;
}

LineEnds line_ends(const ScanProblem& problem, const ScanMatrix& matrix) {
  LineEnds ends{problem.carry};
  if (const View* initial = problem.initial.array()) {
    ends.initial = static_cast<const char*>(initial->data());
    ends.initial_dtype = initial->dtype();
    ends.initial_bytes = bytes_per_element(*initial);
  }
  ends.any = ends.initial != nullptr || ends.carry.before != nullptr || ends.carry.after != nullptr;
  if (!ends.any) return ends;
  Axes lines = matrix.rows;
  if (matrix.length > 1) lines.pop_back();
  lines.insert(lines.end(), matrix.cols.begin(), matrix.cols.end());
  ends.offsets = Indexer<2>(lines, ScanProblem::kInitial);
  return ends;
}

}  // namespace

ScanPlan plan_scan(const ScanProblem& problem, int state_bytes, int shared_bytes_per_block) {
  const ScanMatrix matrix = as_matrix(problem);
  const int static_bytes = kScanThreads * state_bytes + 1024;
  const int room = std::min(kMostTileBytes, shared_bytes_per_block - static_bytes);
  // Four blocks fit in an H100's SM.
  int bytes_per_thread = state_bytes > 16 ? kBytesPerThread - 20 : kBytesPerThread;
  if (matrix.has_full_factor()) bytes_per_thread /= 2;
  ScanPlan plan = plan_tiles(problem, matrix, state_bytes, bytes_per_thread);
  while (plan.shared_bytes() > room)
    plan = plan_tiles(problem, matrix, state_bytes, bytes_per_thread /= 2);
  plan.in_dtype = problem.in.dtype();
  plan.out_dtype = problem.out.dtype();
  plan.exclusive = problem.exclusive;
  plan.reverse = problem.reverse;
  plan.ends = line_ends(problem, matrix);
  return plan;
}

}  // namespace smemkit
