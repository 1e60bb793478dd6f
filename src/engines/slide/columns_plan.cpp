#include "engines/slide/columns_plan.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "engines/common/arithmetic.hpp"
#include "engines/common/grid.hpp"

namespace smemkit {
namespace {

int64_t stride_bytes_of(const View& view, int axis) {
  return view.strides()[axis] * static_cast<int64_t>(size_of(view.dtype()));
}

ColumnsArray columns_array(const View& view, int axis) {
  return {static_cast<char*>(const_cast<void*>(view.data())), view.dtype(),
          static_cast<int>(view.shape()[axis]), static_cast<int>(stride_bytes_of(view, axis))};
}

}  // namespace

ColumnsPlan plan_columns_with(const SlideLayout& layout, int warps) {
  const int rows = warps * column_rows(layout.element_bytes);
  auto tile_length = static_cast<int>(std::min<int64_t>(rows, layout.window));
  while (tile_length + layout.window % tile_length > rows) --tile_length;
  ColumnsPlan plan{warps, tile_length, tile_length + static_cast<int>(layout.window % tile_length),
                   ceil_div(layout.length, tile_length)};
  const int64_t gap_tiles = layout.window / tile_length - 1;
  // The blocks before the first tile end their windows within the first window.
  const int64_t lead_blocks =
      std::min(gap_tiles,
               ceil_div(std::max<int64_t>(layout.window - layout.skipped_before, 0), tile_length));
  plan.gaps = GapTree(lead_blocks + plan.tiles, layout.line_count, gap_tiles);
  return plan;
}

bool suits_columns(const SlideProblem& problem, const SlideLayout& layout) {
  const auto fits = [&](const View& view) {
    return std::max(view.shape()[problem.axis], std::abs(stride_bytes_of(view, problem.axis))) <=
           INT32_MAX;
  };
  return layout.in_interleaves && layout.out_interleaves && fits(problem.in) && fits(problem.out);
}

ColumnsJob columns_job(const SlideProblem& problem, const SlideLayout& layout,
                       const ColumnsPlan& plan) {
  const Axes corners = block_corners(layout, kColumnLanes, plan.tile_length, plan.gaps);
  const bool skips_nan = std::holds_alternative<operators::RollingChoice>(problem.choice);
  return {.plan = plan,
          .in = columns_array(problem.in, problem.axis),
          .out = columns_array(problem.out, problem.axis),
          .line_offsets = line_offsets_bytes(problem),
          .corner = Indexer<2>(corners),
          .blocks = grid_of(size_of(corners)),
          .collecting_warps = std::min(plan.gaps.nodes_in_gap(), plan.warps),
          .start = problem.start,
          .window = problem.window,
          .mode = problem.mode,
          .cval = problem.cval,
          .nothing = skips_nan ? NAN : -0.0};
}

}  // namespace smemkit
