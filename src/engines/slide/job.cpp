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
  const SlideLayout& layout = plan.layout;
  const SlideShape& shape = plan.shape;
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

/// A power of two of lanes for each line, about `wanted` if the block has that many.
int team_log2(const SlideShape& shape, int wanted) {
  const unsigned most = std::bit_floor<unsigned>(std::clamp(shape.threads / shape.lines, 1, 32));
  return std::countr_zero(std::min(std::bit_ceil<unsigned>(wanted), most));
}

}  // namespace

SlideJob slide_job(const SlideProblem& problem, const SlidePlan& plan) {
  const SlideLayout& layout = plan.layout;
  const int lines = plan.shape.lines;
  const int runs = plan.shape.runs;
  const auto window = static_cast<int>(plan.window);
  const Axes corners = block_corners(layout, lines, plan.tile_length, plan.gaps);
  const TileCells cells = tile_cells(layout, lines, runs, window);
  SlideJob job{.in = array_of(problem, plan, 0, cells),
               .out = array_of(problem, plan, 1, cells),
               .line_offsets = line_offsets_bytes(problem),
               .corner = Indexer<2>(corners),
               .blocks = grid_of(size_of(corners)),
               .threads = static_cast<unsigned>(plan.shape.threads),
               .lines = layout.line_count,
               .start = problem.start,
               .skipped_before = layout.skipped_before,
               .mode = problem.mode,
               .cval = problem.cval,
               .tile_lines = lines,
               .tile_runs = runs,
               .tile_length = plan.tile_length,
               .cells = cells,
               .result_runs = RunGrid(lines, runs, layout.in_interleaves),
               .window = window,
               .middle_start = (layout.run - 1) % window + 1,
               .middle_runs = middle_runs_of(layout, window, plan.gaps.length > 0),
               .head = window % layout.run,
               .gap = plan.gaps.length * plan.tile_length,
               .gaps = plan.gaps,
               .lead_blocks = plan.gaps.blocks - plan.tiles,
               .publishing_team_log2 = team_log2(plan.shape, ceil_div(runs, 4)),
               .collecting_team_log2 = team_log2(plan.shape, plan.gaps.nodes_in_gap())};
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

}  // namespace smemkit
