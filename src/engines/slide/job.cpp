#include "engines/slide/job.hpp"

#include <algorithm>
#include <bit>

#include "engines/common/arithmetic.hpp"
#include "engines/common/grid.hpp"

namespace smemkit {
namespace {

/// Whether every `chunk` lines of array number `array` are neighbours, aligned to their size.
bool lines_make_chunks(const Axes& lines, int array, const SlideArray& elements, int chunk) {
  const auto is_aligned = [&](const Axis& axis) { return axis.strides[array] % chunk == 0; };
  return (reinterpret_cast<uintptr_t>(elements.data) | elements.stride_bytes) %
                 (chunk * size_of(elements.dtype)) ==
             0 &&
         lines.back().strides[array] == 1 && lines.back().extent % chunk == 0 &&
         std::all_of(lines.begin(), lines.end() - 1, is_aligned);
}

SlideArray array_of(const SlideProblem& problem, const SlidePlan& plan, int array,
                    const TileCells& cells) {
  const auto& [layout, shape, tile_length, tiles, gap_tiles, window] = plan;
  const View& view = array == 0 ? problem.in : problem.out;
  const int64_t length = view.shape()[problem.axis];
  const int64_t stride = length == 1 ? 0 : view.strides()[problem.axis];
  SlideArray result{static_cast<char*>(const_cast<void*>(view.data())), view.dtype(), length,
                    stride * static_cast<int64_t>(size_of(view.dtype()))};
  result.lanes_go_along = !(array == 0 ? layout.in_interleaves : layout.out_interleaves);
  result.lines_per_lane = 1;
  const bool has_chunks = view.dtype() == layout.working || converts_chunks(layout.element_bytes);
  if (result.lanes_go_along) {
    result.has_chunks_along = has_chunks && stride == 1 && cells.position_pitch == 1;
    const unsigned lanes = std::bit_floor<unsigned>(std::max(shape.threads / shape.lines, 1));
    const auto sector = static_cast<unsigned>(std::min<int64_t>(length / 8 + 1, 8));
    result.lanes = SmallDivisor(static_cast<int>(std::max(lanes, std::bit_floor(sector))));
    return result;
  }
  const int chunk = 16 / layout.element_bytes;
  if (cells.line_pitch == 1 && cells.position_pitch % chunk == 0 && has_chunks &&
      lines_make_chunks(line_axes(problem), array, result, chunk))
    result.lines_per_lane = chunk;
  result.lanes = SmallDivisor(std::min(shape.lines / result.lines_per_lane, shape.threads));
  return result;
}

/// Blocks go along one strip of lines after another, narrow enough that a window's rows stay in the
/// cache.
Axes corners_of(const SlidePlan& plan, int64_t tiles) {
  constexpr int64_t kCachedBytes = 2 << 20;
  const int64_t reach_bytes = (plan.layout.window + plan.tile_length) * plan.layout.in_bytes;
  const int64_t strip_lines =
      plan.layout.in_interleaves ? std::max<int64_t>(kCachedBytes / reach_bytes, 128) : 1;
  const int64_t groups = ceil_div(plan.layout.line_count, plan.shape.lines);
  const int64_t strips = ceil_div(groups, ceil_div(strip_lines, plan.shape.lines));
  const int64_t width = ceil_div(groups, strips);
  return {{strips, {width * plan.shape.lines, 0}}, {tiles, {0, 1}}, {width, {plan.shape.lines, 0}}};
}

/// For `tiles` tiles along each line, each with `runs` runs of results of `window`.
SlideJob job_of(const SlideProblem& problem, const SlidePlan& plan, int64_t tiles, int runs,
                int window) {
  const SlideLayout& layout = plan.layout;
  const int lines = plan.shape.lines;
  Axes line_bytes = line_axes(problem);
  for (Axis& axis : line_bytes)
    axis.strides = {axis.strides[0] * layout.in_bytes, axis.strides[1] * layout.out_bytes};
  const Axes corners = corners_of(plan, tiles);
  const TileCells cells = tile_cells(layout, lines, runs, window);
  SlideJob job{.in = array_of(problem, plan, 0, cells),
               .out = array_of(problem, plan, 1, cells),
               .line_offsets = Indexer<2>(line_bytes),
               .corner = Indexer<2>(merged(corners)),
               .blocks = grid_of(size_of(corners)),
               .threads = static_cast<unsigned>(plan.shape.threads),
               .lines = layout.line_count,
               .start = problem.start,
               .mode = problem.mode,
               .cval = problem.cval,
               .tile_lines = lines,
               .tile_length = plan.tile_length,
               .cells = cells,
               .result_runs = RunGrid(lines, runs, layout.in_interleaves),
               .window = window,
               .middle_start = (layout.run - 1) % window + 1,
               .middle_runs = middle_runs_of(layout, window, plan.gap_tiles > 0),
               .head = window % layout.run};
  for (int cut = job.middle_start; cut < layout.run; cut += window) job.cuts |= 1U << cut;
  if (job.middle_runs > 0) {
    job.total_runs = RunGrid(lines, runs + job.middle_runs, layout.in_interleaves);
    const int step = job.total_runs.run_step;
    for (const auto& level :
         RunWidening::levels(job.total_runs.count - job.middle_runs * step, job.middle_runs, step))
      job.levels[job.level_count++] = level;
  }
  return job;
}

}  // namespace

SlideJob results_job(const SlideProblem& problem, const SlidePlan& plan) {
  SlideJob job = job_of(problem, plan, plan.tiles, plan.shape.runs, static_cast<int>(plan.window));
  job.gap = plan.gap_tiles * plan.tile_length;
  return job;
}

SlideProblem lap_problem(const SlideProblem& problem, const SlideLayout& layout, const Lap& lap,
                         void* totals) {
  // The axes are in the lines' order, so that both problems number the lines alike.
  Dims shape;
  Dims strides;
  for (const Axis& axis : line_axes(problem)) {
    shape.push_back(axis.extent);
    strides.push_back(axis.strides[0]);
  }
  Dims one_per_line = shape;
  one_per_line.push_back(1);
  shape.push_back(problem.in_length());
  strides.push_back(problem.in.strides()[problem.axis]);
  const Device device = problem.in.device();
  return {View(problem.in.data(), problem.in.dtype(), shape, device, strides),
          View(totals, layout.working, one_per_line, device),
          shape.size() - 1,
          lap.count,
          lap.first,
          problem.mode,
          problem.cval,
          operators::ScaledSumChoice{1}};
}

// Tile `t` here is the one after the first tile of the results' tile `t`. It is the middle of a
// run.
SlideJob totals_job(const SlideProblem& problem, SlidePlan plan) {
  plan.shape.threads /= 2;  // A block loads half as much.
  const int run = plan.layout.run;
  SlideJob job = job_of(problem, plan, plan.tiles + plan.gap_tiles - 1, 1, run + plan.tile_length);
  job.start += plan.tile_length - run;
  return job;
}

}  // namespace smemkit
