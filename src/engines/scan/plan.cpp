#include "engines/scan/plan.hpp"

#include <algorithm>
#include <bit>

#include "engines/common/arithmetic.hpp"

namespace smemkit {
namespace {

constexpr int kScanned = 1;
constexpr int kIn = 0;
constexpr int kOut = 1;
// Both are the best measured on an H100.
constexpr int kBytesPerThread = 160;
constexpr int kPrefetchBytes = 2 << 20;

struct Split {
  Axes rows;
  Axes cols;
  int64_t length = 1;
};

Split split_at_scanned_axis(const ScanProblem& problem) {
  Axes axes = axes_of({&problem.in, &problem.out});
  axes[problem.axis].role = kScanned;
  axes = simplified(axes, kOut);
  const auto scanned = std::ranges::find(axes, kScanned, &Axis::role);
  if (scanned == axes.end()) return {axes, {}};
  return {{axes.begin(), scanned + 1}, {scanned + 1, axes.end()}, scanned->extent};
}

/// `half_size` leaves room in shared memory for separate tiles of inputs and results.
ScanPlan plan_tiles(const ScanProblem& problem, const Split& split, bool half_size) {
  const auto in_bytes = static_cast<int>(size_of(problem.in.dtype()));
  const auto out_bytes = static_cast<int>(size_of(problem.out.dtype()));
  const int64_t cols = size_of(split.cols);
  const int shrink = half_size ? 2 : 1;

  ScanPlan plan{};
  plan.rows = size_of(split.rows);
  plan.length = Divisor(split.length);
  plan.exclusive = problem.exclusive;
  // An odd number of words per thread puts the lanes of a warp in different banks.
  plan.rows_per_thread = (kBytesPerThread / shrink + std::max(out_bytes, 4)) / out_bytes;

  // Tiles that hand on a carry per column must be tall, to keep the carries under 2% of the array.
  // Tiles of whole lines can be as wide as the lines are short.
  const bool has_wide_carries = out_bytes == 8 || (out_bytes == 4 && problem.op == ScanOp::kProd);
  const int widest_carrying = (has_wide_carries ? 32 : 64) / shrink;
  const int64_t groups_per_line = ceil_div(split.length, plan.rows_per_thread);
  int widest = std::max(widest_carrying, static_cast<int>(kScanThreads / groups_per_line) & -32);
  if (plan.rows < plan.rows_per_thread)
    widest *= plan.rows_per_thread / static_cast<int>(plan.rows);
  const int tile_cols = strip_width(cols, widest, out_bytes);
  plan.strips = Divisor(ceil_div(cols, tile_cols));
  plan.groups = std::max(kScanThreads / tile_cols, 1);

  const int most_rows = plan.groups * plan.rows_per_thread;
  const int64_t whole_lines = most_rows / split.length * split.length;
  plan.carries =
      whole_lines < std::min<int64_t>(plan.rows, most_rows * 3 / 4) || split.length > most_rows;
  plan.tile_rows = static_cast<int>(std::min(plan.rows, plan.carries ? most_rows : whole_lines));
  if (plan.carries && whole_lines > 0 && tile_cols > widest_carrying) {
    plan.carries = false;
    plan.tile_rows = static_cast<int>(whole_lines);
  }
  plan.row_tiles = ceil_div(plan.rows, plan.tile_rows);
  plan.carry_levels =
      std::max(ceil_div(static_cast<int>(std::bit_width(static_cast<uint64_t>(plan.row_tiles - 1))),
                        carry_digit_bits(cols)),
               1);
  plan.rows_per_tile = Divisor(plan.tile_rows);

  plan.in = stage_matrix(problem.in.data(), in_bytes, split.rows, split.cols, kIn, plan.tile_rows,
                         tile_cols);
  plan.out = stage_matrix(problem.out.data(), out_bytes, split.rows, split.cols, kOut,
                          plan.tile_rows, tile_cols);
  if (plan.carries && plan.in.kind == StagedMatrix::Kind::kFlat) {
    plan.prefetch_tiles = kPrefetchBytes / plan.in.shared_bytes;
  }
  plan.shares_tile = in_bytes == out_bytes && plan.in.lies_like(plan.out);
  return plan;
}

}  // namespace

ScanPlan plan_scan(const ScanProblem& problem, int shared_bytes_per_block) {
  const Split split = split_at_scanned_axis(problem);
  const ScanPlan plan = plan_tiles(problem, split, false);
  constexpr int kStaticBytes = 6 * 1024;
  const int room = std::min(72 * 1024, shared_bytes_per_block - kStaticBytes);
  const bool fits = plan.shares_tile || plan.in.shared_bytes + plan.out.shared_bytes <= room;
  return fits ? plan : plan_tiles(problem, split, true);
}

}  // namespace smemkit
