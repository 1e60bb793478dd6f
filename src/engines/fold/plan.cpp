#include "engines/fold/plan.hpp"

#include <algorithm>
#include <bit>
#include <iterator>

#include "engines/common/arithmetic.hpp"

namespace smemkit {
namespace {

constexpr int kIn = 0;
constexpr int kOut = 1;
constexpr int kTileBytes = 32 * 1024;
// Enough rows per block that partial results stay under 2% of the input.
constexpr int64_t kTilesPerBlock = 4;
constexpr int kNarrowestStripBytes = 256;

struct Split {
  Axes outer;
  Axes reduced;
  Axes inner;
};

bool is_reduced(const Axis& axis) { return axis.role == kReduced; }

Split split_at_largest_reduced_run(const Axes& axes) {
  Split best{axes, {}, {}};
  for (auto first = axes.begin(); first != axes.end();) {
    first = std::find_if(first, axes.end(), is_reduced);
    const auto last = std::find_if_not(first, axes.end(), is_reduced);
    const Axes run(first, last);
    if (size_of(run) > size_of(best.reduced))
      best = {{axes.begin(), first}, run, {last, axes.end()}};
    first = last;
  }
  return best;
}

/// Takes all reduced axes in one pass, at the price of gathering the tiles element by element.
Split split_by_role(const Axes& axes) {
  const auto inner = std::find_if(axes.rbegin(), axes.rend(), is_reduced).base();
  Split split{{}, {}, {inner, axes.end()}};
  std::partition_copy(axes.begin(), inner, std::back_inserter(split.reduced),
                      std::back_inserter(split.outer), is_reduced);
  return split;
}

Split choose_split(const Axes& axes, int element_bytes, int accumulator_bytes) {
  const int64_t size = size_of(axes);
  if (size == 0) return split_by_role(axes);
  Split split = split_at_largest_reduced_run(axes);
  const bool needs_more =
      std::ranges::any_of(split.outer, is_reduced) || std::ranges::any_of(split.inner, is_reduced);
  const bool small = size * element_bytes <= kTilesPerBlock * kTileBytes;
  const bool shrinks_little = size_of(split.reduced) * element_bytes < 4 * accumulator_bytes;
  return needs_more && (small || shrinks_little) ? split_by_role(axes) : split;
}

void plan_teams(ReducePass& pass, int tile_cols, int element_bytes) {
  const int results = pass.lines_per_tile * tile_cols;
  const int team = std::clamp(kReduceThreads / results, 1, std::max(pass.rows_per_tile, 1));
  pass.team_log2 = std::bit_width(static_cast<unsigned>(team)) - 1;
  if (pass.lines_per_tile == 1 || pass.length == 0) return;
  const int line_bytes = pass.rows_per_tile * pass.in.shared_pitch_bytes;
  const int step_bytes = (tile_cols * element_bytes) << pass.team_log2;
  const unsigned fewest_steps = pass.rows_per_tile >> pass.team_log2;
  const int twos = std::countr_zero(static_cast<unsigned>(line_bytes));
  if (step_bytes >= 128 || twos <= 2) return;
  pass.rotation = {std::max(7 - twos, 0), std::max(4 / step_bytes, 1),
                   static_cast<int>(std::bit_floor(fewest_steps)) - 1};
}

/// The axes of a pass's dense output.
Axes remaining_axes(const Split& split, int64_t splits) {
  Axes axes = split.outer;
  axes.push_back({splits, {}, kReduced});
  axes.insert(axes.end(), split.inner.begin(), split.inner.end());
  int64_t stride = 1;
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    axis->strides[kIn] = stride;
    stride *= axis->extent;
  }
  return merged(axes);
}

}  // namespace

ReducePass plan_reduce_pass(const void* in, int element_bytes, int accumulator_bytes, Axes& axes) {
  const Split split = choose_split(axes, element_bytes, accumulator_bytes);
  const int64_t cols = size_of(split.inner);
  // A strip is as wide as whole lines allow. Long lines get narrow strips, and so few splits.
  const int64_t whole_line_bytes = kTileBytes / std::max<int64_t>(size_of(split.reduced), 1) & -128;
  const int tile_cols = strip_width(
      cols,
      static_cast<int>(std::max<int64_t>(whole_line_bytes, kNarrowestStripBytes)) / element_bytes,
      element_bytes);
  const int tile_rows = kTileBytes / (tile_cols * element_bytes);

  ReducePass pass{};
  pass.lines = size_of(split.outer);
  pass.length = size_of(split.reduced);
  pass.strips = Divisor(ceil_div(cols, tile_cols));
  pass.rows_per_tile = static_cast<int>(std::min<int64_t>(pass.length, tile_rows));
  pass.lines_per_tile = static_cast<int>(
      std::clamp<int64_t>(tile_rows / std::max<int64_t>(pass.length, 1), 1, pass.lines));

  const int64_t tiles_per_line = std::max<int64_t>(ceil_div(pass.length, tile_rows), 1);
  const int64_t line_groups = ceil_div(pass.lines, pass.lines_per_tile) * pass.strips.value();
  const int64_t tiles_per_block =
      ceil_div(tiles_per_line, ceil_div(tiles_per_line, kTilesPerBlock));
  pass.splits = Divisor(ceil_div(tiles_per_line, tiles_per_block));
  pass.rows_per_block = tiles_per_block * tile_rows;
  pass.blocks = line_groups * pass.splits.value();

  Axes rows = split.outer;
  rows.insert(rows.end(), split.reduced.begin(), split.reduced.end());
  if (pass.length == 0) rows.clear();
  pass.in = stage_matrix(in, element_bytes, rows, split.inner, kIn,
                         pass.lines_per_tile * pass.rows_per_tile, tile_cols);
  plan_teams(pass, tile_cols, element_bytes);

  axes = remaining_axes(split, pass.splits.value());
  pass.is_last = std::ranges::none_of(axes, is_reduced);
  pass.out_size = size_of(axes);
  pass.out_offset = pass.is_last ? Indexer<1>(axes, kOut) : Indexer<1>(Axes{{pass.out_size, {1}}});
  return pass;
}

}  // namespace smemkit
