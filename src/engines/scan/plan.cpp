#include "engines/scan/plan.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "backend/dtype_traits.hpp"
#include "engines/common/sector.hpp"

namespace smemkit {
namespace {

constexpr int kScanned = 1;
// These are the best measured on an H100.
constexpr int kBytesPerThread = 200;
constexpr int kPrefetchBytes = 2 << 20;
constexpr int kStripBytes = 256;
constexpr int kMostTileBytes = 72 * 1024;

/// The problem as a matrix.
struct ScanMatrix {
  Axes rows;
  Axes cols;
  int64_t length = 1;
  int element_bytes = 0;  ///< Of the widest array that has a tile.
  int out_bytes = 0;
  bool factor_has_rows = false;  ///< It is not broadcast along them.
  bool factor_has_cols = false;
  bool is_float_sum = false;  ///< In 32 bits.
  bool is_widening_sum = false;
  int halo_cols = 0;  ///< What a strip would need to end on a sector of the output in every row.

  [[nodiscard]] bool has_full_factor() const {
    return factor_has_rows && (factor_has_cols || cols.empty());
  }
};

int bytes_per_element(const View& view) { return static_cast<int>(size_of(view.dtype())); }

/// Two tiles would both keep the carry of a column in a halo, so a call that has one gets none.
int halo_cols(const ScanProblem& problem, const ScanMatrix& matrix) {
  if (problem.op.kind != operators::Kind::kSum) return 0;
  if (matrix.out_bytes == 1 || matrix.rows.empty() || problem.carry.is_used()) return 0;
  const int64_t pitch_bytes = matrix.rows.back().strides[ScanProblem::kOut] * matrix.out_bytes;
  return pitch_bytes % kSectorBytes == 0 ? 0 : kSectorBytes / matrix.out_bytes - 1;
}

bool is_widening_sum(const ScanProblem& problem, const ScanMatrix& matrix) {
  int64_t run = 1;
  for (auto axis = matrix.rows.rbegin(); axis != matrix.rows.rend(); ++axis) {
    if (axis->strides[ScanProblem::kIn] != run || axis->strides[ScanProblem::kOut] != run)
      return false;
    run *= axis->extent;
  }
  return problem.op.kind == operators::Kind::kSum && !is_floating(problem.out.dtype()) &&
         bytes_per_element(problem.in) < 8 && matrix.out_bytes == 8 &&
         reinterpret_cast<uintptr_t>(problem.out.data()) % 16 == 0 && matrix.length >= 64 &&
         !problem.reverse && !problem.carry.is_used();
}

ScanMatrix as_matrix(const ScanProblem& problem, int state_bytes) {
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
  matrix.out_bytes = bytes_per_element(problem.out);
  matrix.is_float_sum = problem.op.kind == operators::Kind::kSum && state_bytes == sizeof(float);
  matrix.halo_cols = halo_cols(problem, matrix);
  matrix.is_widening_sum = is_widening_sum(problem, matrix);
  if (matrix.is_widening_sum) matrix.element_bytes = bytes_per_element(problem.in);
  return matrix;
}

/// Tiles that hand on a state per column must be tall, to keep those within `share` of the array.
int widest_carrying_tile(const ScanMatrix& matrix, int tile_bytes, int slot_bytes, double share) {
  const double carry_bytes = slot_bytes * 8.0 / 7;  // With the upper levels.
  const int most = std::clamp(static_cast<int>(share * tile_bytes / carry_bytes), 4, kScanThreads);
  const int strip = std::min(static_cast<int>(std::bit_floor(static_cast<unsigned>(most))),
                             std::max(64, kStripBytes / matrix.element_bytes));
  // A tile of whole rows is one run, which moves faster than strips. Its height is rounded down.
  const int64_t cols = size_of(matrix.cols);
  const bool takes_whole_rows = cols * matrix.element_bytes < most * matrix.out_bytes * 63 / 64;
  return takes_whole_rows ? std::max(static_cast<int>(cols), strip) : strip;
}

/// In shared memory, a row with a halo has room for whole chunks.
int halo_pitch_bytes(int width_bytes, int64_t pitch_bytes) {
  return static_cast<int>(congruent_from(width_bytes + 15, pitch_bytes, kSectorBytes));
}

/// The most lanes of a warp that meet in a bank, if each group has `rows` rows of `cols` elements.
int bank_conflicts(int rows, int cols, int element_bytes) {
  const int word_bytes = std::max(element_bytes, 4);
  const int banks = 128 / word_bytes;
  std::array<int, 32> words_in{};
  for (int lane = 0, last = -1; lane < banks; ++lane) {
    const int word = (lane / cols * rows * cols + lane % cols) * element_bytes / word_bytes;
    if (std::exchange(last, word) != word) ++words_in[word % banks];
  }
  return std::ranges::max(words_in);
}

/// Fits the rows per thread to the width of a tile that may carry.
int fitted_rows_per_thread(const ScanPlan& plan, const ScanMatrix& matrix, int tile_cols) {
  const int bytes = matrix.element_bytes;
  const int usual = plan.rows_per_thread;
  const int64_t cols = size_of(matrix.cols);
  if (plan.rows <= plan.groups * usual * 3 / 4) return usual;
  if (tile_cols > plan.strip_cols) {
    // A tile may grow by a 25th before one fewer fits in an SM.
    const int room = usual * kScanThreads * bytes * 26 / 25;
    const int most =
        std::max(room / (plan.groups * halo_pitch_bytes(tile_cols * bytes, cols * bytes)), 1);
    if (matrix.length <= plan.groups * most) return most;
    // A short last tile would cost as much as the others.
    return static_cast<int>(
        ceil_div(plan.rows, plan.groups * ceil_div(plan.rows, plan.groups * most)));
  }
  if (tile_cols < cols) return usual;
  // Whole rows leave threads idle if they are long, and put several groups in a warp if short.
  if (tile_cols > 64) return usual * kScanThreads / (plan.groups * tile_cols);
  if (tile_cols == 1 || tile_cols >= 32 || !matrix.is_float_sum) return usual;
  int best = usual;
  int fewest = bank_conflicts(best, tile_cols, bytes);
  for (int rows = usual - 1; rows >= usual - usual / 8 && fewest > 1; --rows) {
    const int conflicts = bank_conflicts(rows, tile_cols, bytes);
    if (conflicts >= fewest) continue;
    best = rows;
    fewest = conflicts;
  }
  return best;
}

/// Sets the tiles' height and the strips' width, and returns the tiles' width.
int plan_tile_shape(ScanPlan& plan, const ScanMatrix& matrix, int widest_carrying) {
  // Tiles of whole lines can be as wide as the lines are short.
  const int64_t groups_per_line = ceil_div(matrix.length, plan.rows_per_thread);
  int widest = std::max(widest_carrying, static_cast<int>(kScanThreads / groups_per_line) & -32);
  if (plan.rows < plan.rows_per_thread)
    widest *= plan.rows_per_thread / static_cast<int>(plan.rows);
  const int64_t cols = size_of(matrix.cols);
  const int halo =
      cols > widest && widest > 4 * matrix.halo_cols && widest >= 16 ? matrix.halo_cols : 0;
  plan.strip_cols =
      halo == 0 ? strip_width(cols, widest, matrix.element_bytes)
                : static_cast<int>(ceil_div(cols - halo, ceil_div(cols - halo, widest - halo)));
  plan.strips = Divisor(ceil_div(cols - halo, plan.strip_cols));
  const int tile_cols = plan.strip_cols + halo;
  plan.groups = std::max(kScanThreads / tile_cols, 1);
  if (tile_cols <= widest_carrying)
    plan.rows_per_thread = fitted_rows_per_thread(plan, matrix, tile_cols);

  const int most_rows = plan.groups * plan.rows_per_thread;
  const int64_t whole_lines = most_rows / matrix.length * matrix.length;
  const bool lines_fill_tile = whole_lines >= std::min<int64_t>(plan.rows, most_rows * 3 / 4);
  plan.carries = whole_lines == 0 || (!lines_fill_tile && tile_cols <= widest_carrying);
  // Its warps store pairs of results, so tiles start at even rows.
  if (matrix.is_widening_sum) plan.carries = plan.rows > most_rows;
  plan.tile_rows = static_cast<int>(std::min(plan.rows, plan.carries ? most_rows : whole_lines));
  return tile_cols;
}

/// Lets the tiles use the columns that they have to spare, if all arrays allow it.
void plan_halo(ScanPlan& plan) {
  plan.has_halo = plan.in.tile_cols.value() > plan.strip_cols &&
                  plan.in.kind == StagedMatrix::Kind::kRows &&
                  plan.out.kind == StagedMatrix::Kind::kRows && plan.out.data != plan.in.data &&
                  plan.out.data != plan.factor.data;
  if (!plan.has_halo) return;
  for (StagedMatrix* matrix : {&plan.in, &plan.out}) {
    const int width_bytes = matrix->tile_cols.value() * matrix->element_bytes;
    matrix->set_shared_pitch(halo_pitch_bytes(width_bytes, matrix->pitch_bytes));
    matrix->chunks_per_row = SmallDivisor(chunks_covering(width_bytes + 15, 16, true));
  }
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
  const int slot_bytes = matrix.is_float_sum ? 4 : 8 * carry_words(state_bytes);
  const int tile_cols = plan_tile_shape(
      plan, matrix,
      widest_carrying_tile(matrix, bytes_per_thread * kScanThreads, slot_bytes, share));
  const int64_t cols = size_of(matrix.cols);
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
  plan_halo(plan);
  plan.is_widening_sum = matrix.is_widening_sum;
  plan.shares_tile = plan.in.lies_like(plan.out);
  if (plan.carries && plan.in.kind == StagedMatrix::Kind::kFlat)
    plan.prefetch_tiles = kPrefetchBytes / (plan.in.shared_bytes + plan.factor.shared_bytes);
  return plan;
}

/// A few tiles of the usual size would leave most SMs idle. Smaller ones are worth it unless they
/// cut lines, since carries cost a launch of their own.
void shrink_for_small_array(ScanPlan& plan, const ScanProblem& problem, const ScanMatrix& matrix,
                            int state_bytes, int usual_bytes) {
  constexpr int64_t kMostElements = 3 << 17;
  constexpr int kLeastRows = 4;
  const int64_t elements = plan.rows * size_of(matrix.cols);
  if (plan.carries || elements <= int64_t{kLeastRows} * kScanThreads || elements > kMostElements)
    return;
  for (int bytes = kLeastRows * matrix.element_bytes; 3 * bytes <= 2 * usual_bytes; bytes *= 2) {
    const ScanPlan smaller = plan_tiles(problem, matrix, state_bytes, bytes);
    if (smaller.carries) continue;
    plan = smaller;
    return;
  }
}

LineEnds line_ends(const ScanProblem& problem, const ScanMatrix& matrix) {
  LineEnds ends{problem.carry};
  if (const View* initial = problem.initial.array()) {
    ends.initial = static_cast<const char*>(initial->data());
    ends.initial_dtype = initial->dtype();
    ends.initial_bytes = bytes_per_element(*initial);
  }
  ends.any = ends.initial != nullptr || ends.carry.is_used();
  if (!ends.any) return ends;
  Axes lines = matrix.rows;
  if (matrix.length > 1) lines.pop_back();
  lines.insert(lines.end(), matrix.cols.begin(), matrix.cols.end());
  ends.offsets = Indexer<2>(lines, ScanProblem::kInitial);
  return ends;
}

}  // namespace

ScanPlan plan_scan(const ScanProblem& problem, int state_bytes, int shared_bytes_per_block) {
  const ScanMatrix matrix = as_matrix(problem, state_bytes);
  const int static_bytes = kScanThreads * state_bytes + 1024;
  const int room = std::min(kMostTileBytes, shared_bytes_per_block - static_bytes);
  // Four blocks fit in an H100's SM.
  int bytes_per_thread = state_bytes > 16 ? kBytesPerThread - 20 : kBytesPerThread;
  if (matrix.has_full_factor()) bytes_per_thread /= 2;
  if (matrix.is_widening_sum) {
    // Its tiles are large, so a small array has smaller ones, which keep every SM busy.
    const int64_t rows = std::clamp<int64_t>(size_of(matrix.rows) / (2048 * kScanThreads), 12, 100);
    bytes_per_thread = std::min(bytes_per_thread, static_cast<int>(rows) * matrix.element_bytes);
  }
  ScanPlan plan = plan_tiles(problem, matrix, state_bytes, bytes_per_thread);
  while (plan.shared_bytes() > room)
    plan = plan_tiles(problem, matrix, state_bytes, bytes_per_thread /= 2);
  shrink_for_small_array(plan, problem, matrix, state_bytes, bytes_per_thread);
  plan.in_dtype = problem.in.dtype();
  plan.out_dtype = problem.out.dtype();
  plan.exclusive = problem.exclusive;
  plan.reverse = problem.reverse;
  plan.ends = line_ends(problem, matrix);
  plan.is_plain_sum = matrix.is_float_sum && plan.in_dtype == plan.out_dtype && plan.shares_tile &&
                      !problem.op.skips_nan && !plan.exclusive && !plan.ends.any;
  return plan;
}

}  // namespace smemkit
