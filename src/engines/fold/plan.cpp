#include "engines/fold/plan.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <iterator>
#include <utility>

#include "engines/common/arithmetic.hpp"
#include "engines/common/sector.hpp"

namespace smemkit {
namespace {

constexpr int kFoldTileBytes = 32 * 1024;
constexpr int64_t kTilesPerPart = 4;
constexpr int kNarrowestStripBytes = 256;
constexpr int kStatesPerThread = 64;
constexpr int kLongestShortLine = 20;
// With fewer, a merge takes as long as its longest thread.
constexpr int64_t kStatesToFillGpu = 1 << 17;

/// A pass folds `line`, which in memory lies within `outer` and around `inner`.
struct FoldMatrix {
  Axes outer;
  Axes line;
  Axes inner;
};

Axes joined(Axes first, const Axes& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Folds the most elements that neighbouring axes hold. Indices step evenly only along one axis.
FoldMatrix along_neighbouring_axes(const Axes& axes) {
  FoldMatrix best{axes, {}, {}};
  for (auto first = axes.begin();
       (first = std::find_if(first, axes.end(), is_folded)) != axes.end();) {
    const bool has_indices = first->strides[FoldProblem::kIndex] != 0;
    const auto last = has_indices ? first + 1 : std::find_if_not(first, axes.end(), is_folded);
    const Axes line(first, last);
    if (size_of(line) > size_of(best.line))
      best = {{axes.begin(), first}, line, {last, axes.end()}};
    first = last;
  }
  return best;
}

/// Folds everything in one pass, at the price of gathering the tiles element by element.
FoldMatrix along_all_axes(const Axes& axes) {
  const auto inner = std::find_if(axes.rbegin(), axes.rend(), is_folded).base();
  FoldMatrix matrix{{}, {}, {inner, axes.end()}};
  std::partition_copy(axes.begin(), inner, std::back_inserter(matrix.line),
                      std::back_inserter(matrix.outer), is_folded);
  return matrix;
}

FoldMatrix choose_matrix(const Axes& axes, int element_bytes, int state_bytes) {
  const int64_t size = size_of(axes);
  if (size == 0) return along_all_axes(axes);
  FoldMatrix matrix = along_neighbouring_axes(axes);
  const bool needs_more = !is_finished(matrix.outer) || !is_finished(matrix.inner);
  const bool small = size * element_bytes <= kTilesPerPart * kFoldTileBytes;
  const bool shrinks_little = size_of(matrix.line) * element_bytes < 4 * state_bytes;
  return needs_more && (small || shrinks_little) ? along_all_axes(axes) : matrix;
}

/// Parts are a few tiles. But where that makes a few waves of blocks, the last would leave much of
/// the GPU idle, and one wave of longer parts is faster.
int64_t rows_per_part(int64_t length, int tile_rows, int least_rows, int64_t line_groups,
                      int resident_blocks) {
  const int64_t tiles = ceil_div(length, tile_rows);
  const int64_t parts =
      ceil_div(tiles, std::max<int64_t>(kTilesPerPart, ceil_div(least_rows, tile_rows)));
  const int64_t parts_in_wave = resident_blocks / line_groups;
  const bool fills_wave = 10 * parts_in_wave * line_groups >= 9 * resident_blocks;
  if (fills_wave && parts > parts_in_wave && parts < 4 * parts_in_wave)
    return round_up(ceil_div(length, parts_in_wave), kSectorBytes);
  return ceil_div(tiles, parts) * tile_rows;
}

/// Teams are powers of two, so a few lines fewer may give every thread work.
int lines_per_tile(int64_t most, int tile_cols) {
  const auto even = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(most)));
  const bool is_worth_it = tile_cols == 1 && most < kFoldThreads && 4 * even >= 3 * most;
  return static_cast<int>(is_worth_it ? even : most);
}

void plan_teams(ElementPass& pass) {
  const int tile_cols = pass.in.tile_cols.value();
  const int results = pass.lines_per_tile * tile_cols;
  const int team = std::clamp(kFoldThreads / results, 1, std::max(pass.rows_per_tile, 1));
  pass.team_log2 = std::bit_width(static_cast<unsigned>(team)) - 1;
  if (pass.lines_per_tile == 1 || pass.length == 0) return;
  const int step_bytes = (tile_cols * pass.in.element_bytes) << pass.team_log2;
  const int line_twos = std::countr_zero(unsigned(pass.rows_per_tile * pass.in.shared_pitch_bytes));
  const int row_twos = std::countr_zero(unsigned(pass.rows_per_tile)) - pass.team_log2;
  if (step_bytes >= 128 || line_twos <= 2 || row_twos <= 0) return;
  pass.swizzle = {std::max(7 - line_twos, 0), std::max(4 / step_bytes, 1), (1 << row_twos) - 1};
}

void plan_margins(ElementPass& pass) {
  StagedMatrix& in = pass.in;
  const bool is_ragged =
      (reinterpret_cast<uintptr_t>(in.data) | in.pitch_bytes) % kFoldChunkBytes != 0;
  if (in.kind != StagedMatrix::Kind::kRows || !is_ragged || pass.strips.value() < 3 ||
      in.element_bytes > 2)
    return;
  pass.margin_cols = kFoldChunkBytes / in.element_bytes;
  in.set_shared_pitch(in.shared_pitch_bytes + 2 * kFoldChunkBytes);
  in.chunks_per_row = SmallDivisor(chunks_covering(
      in.tile_cols.value() * in.element_bytes + 2 * kFoldChunkBytes, kFoldChunkBytes, true));
}

/// `kept` are the axes of the results.
void plan_short_lines(ElementPass& pass, const FoldProblem& problem, const Axes& line,
                      const Axes& kept) {
  const bool rows_are_indices = line.size() == 1 && line[0].strides[FoldProblem::kIndex] <= 1;
  const int results = pass.lines_per_tile * pass.in.tile_cols.value();
  if (problem.writes_states || !rows_are_indices || !is_finished(kept) || kept.size() != 1 ||
      pass.length > kLongestShortLine || results < (kShortLinesPerThread - 1) * kFoldThreads ||
      (pass.strips.value() > 1 && pass.lines_per_tile > 1))
    return;
  const int64_t step_bytes =
      kept[0].strides[FoldProblem::kOut] * static_cast<int64_t>(size_of(problem.op.out));
  if (std::abs(step_bytes) <= INT32_MAX / kFoldTileBytes)
    pass.short_step_bytes = static_cast<int>(step_bytes);
}

}  // namespace

Indexer<1> hand_on(Axes& axes) {
  std::erase_if(axes, [](const Axis& axis) { return axis.extent == 1; });
  // A state's place has the folded axes side by side, where the last of them is.
  const auto last = std::find_if(axes.rbegin(), axes.rend(), is_folded);
  int64_t stride = 1;
  const auto lay_out = [&](Axis& axis) {
    axis.strides[FoldProblem::kIn] = std::exchange(stride, stride * axis.extent);
    axis.strides[FoldProblem::kIndex] = 0;
  };
  std::for_each(axes.rbegin(), last, lay_out);
  for (const bool folds : {true, false}) {
    for (auto axis = last; axis != axes.rend(); ++axis) {
      if (is_folded(*axis) == folds) lay_out(*axis);
    }
  }
  const Indexer<1> offset(merged(axes), is_finished(axes) ? FoldProblem::kOut : FoldProblem::kIn);
  axes = simplified(axes, FoldProblem::kIn);
  return offset;
}

bool is_finished(const Axes& axes) { return std::ranges::none_of(axes, is_folded); }

ElementPass plan_element_pass(const FoldProblem& problem, int state_bytes, int resident_blocks,
                              Axes& axes) {
  const auto element_bytes = static_cast<int>(size_of(problem.op.in));
  const FoldMatrix matrix = choose_matrix(axes, element_bytes, state_bytes);
  ElementPass pass{
      .dtype = problem.op.in, .lines = size_of(matrix.outer), .length = size_of(matrix.line)};
  const int64_t length = std::max<int64_t>(pass.length, 1);

  // A strip is as wide as whole lines allow. Long lines get narrow strips, and so few parts.
  const int64_t cols = size_of(matrix.inner);
  // A line of several tiles must have a thread for each column.
  const int strip_bytes = std::max(static_cast<int>(kFoldTileBytes / length) & -128,
                                   std::min(kNarrowestStripBytes, kFoldThreads * element_bytes));
  const int tile_cols = cols <= kFoldThreads
                            ? static_cast<int>(cols)
                            : strip_width(cols, strip_bytes / element_bytes, element_bytes);
  const int tile_rows = kFoldTileBytes / (tile_cols * element_bytes);
  pass.strips = Divisor(ceil_div(cols, tile_cols));
  pass.rows_per_tile = static_cast<int>(std::min<int64_t>(pass.length, tile_rows));
  pass.lines_per_tile =
      lines_per_tile(std::clamp<int64_t>(tile_rows / length, 1, pass.lines), tile_cols);

  const int64_t line_groups = ceil_div(pass.lines, pass.lines_per_tile) * pass.strips.value();
  const int least_rows = ceil_div(kLeastShrinking * state_bytes, element_bytes);
  pass.rows_per_part = rows_per_part(length, tile_rows, least_rows, line_groups, resident_blocks);
  pass.parts = Divisor(ceil_div(length, pass.rows_per_part));
  pass.blocks = line_groups * pass.parts.value();

  const Axes line = pass.length == 0 ? Axes{} : matrix.line;
  const Axes rows = pass.length == 0 ? Axes{} : joined(matrix.outer, line);
  pass.in = stage_matrix(problem.in, element_bytes, rows, matrix.inner, FoldProblem::kIn,
                         pass.lines_per_tile * pass.rows_per_tile, tile_cols);
  plan_margins(pass);
  plan_teams(pass);
  pass.index = {
      problem.first_index, Indexer<1>(joined(matrix.outer, matrix.inner), FoldProblem::kIndex),
      Indexer<1>(line, FoldProblem::kIndex),
      std::ranges::is_sorted(line, std::greater{},
                             [](const Axis& axis) { return axis.strides[FoldProblem::kIndex]; })};

  axes = joined(joined(matrix.outer, {{pass.parts.value(), {}, kFolded}}), matrix.inner);
  pass.out_offset = hand_on(axes);
  plan_short_lines(pass, problem, line, axes);
  return pass;
}

StatePass plan_state_pass(Axes& axes) {
  Axes folded;
  Axes kept;
  std::ranges::partition_copy(axes, std::back_inserter(folded), std::back_inserter(kept),
                              is_folded);
  StatePass pass{.results = size_of(kept),
                 .length = size_of(folded),
                 .state_step = folded.empty() ? 0 : folded[0].strides[FoldProblem::kIn],
                 .result_offset = Indexer<1>(kept, FoldProblem::kIn)};

  // A thread takes at least 4 states. A warp takes neighbouring results where states are many.
  const auto power_of_two = [](int64_t count, int64_t most) {
    return static_cast<int>(std::bit_ceil(static_cast<uint64_t>(std::min(count, most))));
  };
  const int64_t neighbours =
      std::min(pass.results, ceil_div(pass.results * pass.length, kStatesToFillGpu));
  const int team =
      power_of_two(ceil_div(pass.length, 4), kFoldThreads / power_of_two(neighbours, 32));
  pass.results_per_block_log2 = std::countr_zero(static_cast<unsigned>(kFoldThreads / team));
  pass.states_per_part = team * kStatesPerThread;
  pass.result_groups = Divisor(ceil_div(pass.results, kFoldThreads / team));
  const int64_t parts = ceil_div(pass.length, pass.states_per_part);
  pass.blocks = parts * pass.result_groups.value();

  axes = joined({{parts, {}, kFolded}}, kept);
  pass.out_offset = hand_on(axes);
  return pass;
}

}  // namespace smemkit
