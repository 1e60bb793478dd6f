#include "engines/slide/layout.hpp"

#include <algorithm>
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

  const DType working = working_type_of(problem);
  const auto element_bytes = static_cast<int>(size_of(working));
  int state_bytes = 0;
  operators::visit_window_operator<float>(problem.choice, [&]<class Op>(const Op&) {
    state_bytes = static_cast<int>(sizeof(typename Op::State) / sizeof(float)) * element_bytes;
  });
  return {.line_count = size_of(lines),
          .length = problem.out_length(),
          .window = problem.window,
          .in_interleaves = interleaves(problem.in, 0),
          .out_interleaves = interleaves(problem.out, 1),
          .in_bytes = static_cast<int>(size_of(problem.in.dtype())),
          .out_bytes = static_cast<int>(size_of(problem.out.dtype())),
          .working = working,
          .element_bytes = element_bytes,
          .state_bytes = state_bytes,
          .run = slide_run_length(element_bytes)};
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
