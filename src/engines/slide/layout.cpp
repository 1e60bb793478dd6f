#include "engines/slide/layout.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "engines/common/arithmetic.hpp"
#include "operators/working_type.hpp"

namespace smemkit {
namespace {

DType working_type_of(const SlideProblem& problem) {
  // Beyond this, a float32 count is not exact.
  constexpr int64_t kMostInFloat = int64_t{1} << 24;
  const bool counts = std::holds_alternative<operators::RollingChoice>(problem.choice);
  if (counts && std::min(problem.window, problem.in_length()) >= kMostInFloat)
    return DType::kFloat64;
  DType working{};
  operators::with_float<operators::Backend::kGpu>(problem.in.dtype(), problem.out.dtype(),
                                                  [&]<class T>(T) { working = dtype_of<T>(); });
  return working;
}

bool skips_outside(const SlideProblem& problem) {
  return problem.mode == Mode::kConstant && std::isnan(problem.cval) &&
         std::holds_alternative<operators::RollingChoice>(problem.choice);
}

}  // namespace

Axes line_axes(const SlideProblem& problem) {
  Axes lines = axes_of({&problem.in, &problem.out});
  lines.erase(lines.begin() + problem.axis);
  return simplified(lines, 1);
}

SlideLayout layout_of(const SlideProblem& problem) {
  const Axes lines = line_axes(problem);
  const auto interleaves = [&](const View& view, int array) {
    return !lines.empty() &&
           (view.shape()[problem.axis] == 1 ||
            std::abs(lines.back().strides[array]) < std::abs(view.strides()[problem.axis]));
  };

  const int64_t pitch_bytes =
      problem.in.strides()[problem.axis] * static_cast<int64_t>(size_of(problem.in.dtype()));
  const DType working = working_type_of(problem);
  const auto element_bytes = static_cast<int>(size_of(working));
  int state_bytes = 0;
  operators::visit_window_operator<float>(problem.choice, [&]<class Op>(const Op&) {
    state_bytes = static_cast<int>(sizeof(typename Op::State)) * (element_bytes / 4);
  });
  return {.line_count = size_of(lines),
          .length = problem.out_length(),
          .window = problem.window,
          .skipped_before = skips_outside(problem) ? std::max<int64_t>(-problem.start, 0) : 0,
          .in_interleaves = interleaves(problem.in, 0),
          .out_interleaves = interleaves(problem.out, 1),
          .has_ragged_rows = interleaves(problem.in, 0) && pitch_bytes % 16 != 0,
          .in_bytes = static_cast<int>(size_of(problem.in.dtype())),
          .out_bytes = static_cast<int>(size_of(problem.out.dtype())),
          .working = working,
          .element_bytes = element_bytes,
          .state_bytes = state_bytes,
          .run = slide_run_length(element_bytes)};
}

Indexer<2> line_offsets_bytes(const SlideProblem& problem) {
  Axes lines = line_axes(problem);
  for (Axis& axis : lines) {
    axis.strides[0] *= static_cast<int64_t>(size_of(problem.in.dtype()));
    axis.strides[1] *= static_cast<int64_t>(size_of(problem.out.dtype()));
  }
  return Indexer<2>(lines);
}

Axes block_corners(const SlideLayout& layout, int tile_lines, int tile_length,
                   const GapTree& gaps) {
  // In a wider strip, the blocks that provide a gap start sooner before the one that waits for it.
  const int64_t cached_bytes = gaps.length > 0 ? 10 << 20 : 2 << 20;
  const int64_t reach_bytes = (layout.window + tile_length) * layout.in_bytes;
  const int64_t strip_lines =
      layout.in_interleaves ? std::max<int64_t>(cached_bytes / reach_bytes, 128) : 1;
  const int64_t groups = ceil_div(layout.line_count, tile_lines);
  const int64_t strips = ceil_div(groups, ceil_div(strip_lines, tile_lines));
  const int64_t width = ceil_div(groups, strips);
  return merged(
      {{strips, {width * tile_lines, 0}}, {gaps.blocks, {0, 1}}, {width, {tile_lines, 0}}});
}

TileCells tile_cells(const SlideLayout& layout, int lines, int runs, int window) {
  const int per_line = runs * layout.run + window;
  // An odd pitch lets threads go either way without bank conflicts.
  const int odd = layout.in_interleaves == layout.out_interleaves ? 0 : 1;
  if (layout.in_interleaves) return {per_line, 1, lines | odd, per_line * (lines | odd)};
  // A line goes on in the bank where the last one's runs end, or if it is long enough to gain by
  // chunks, at the next sector. Its first cell may be anywhere in a sector.
  const int runs_end = round_up(runs * layout.run, runs < 8 ? 1 : 8);
  const auto pitch =
      static_cast<int>(congruent_from(per_line + 7, runs_end | odd, 128 / layout.element_bytes));
  return {per_line, pitch, 1, lines * pitch};
}

int middle_runs_of(const SlideLayout& layout, int window, bool has_gap) {
  return has_gap || 2 * window > 5 * layout.run ? window / layout.run - 1 : 0;
}

}  // namespace smemkit
