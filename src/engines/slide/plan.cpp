#include "engines/slide/plan.hpp"

#include <algorithm>
#include <cmath>

#include "engines/common/arithmetic.hpp"
#include "engines/slide/laps.hpp"

namespace smemkit {
namespace {

/// In bytes of a device copy, as fitted to an H100. Infinite if the tile does not fit.
double estimated_cost(const SlidePlan& plan, const GpuLimits& limits) {
  const auto& [layout, shape, tile_length, tiles, gap_tiles, long_window] = plan;
  if (long_window > limits.shared_bytes_per_block) return HUGE_VAL;
  const auto window = static_cast<int>(long_window);
  if (int64_t{shape.lines} * (tile_length + window) > limits.shared_bytes_per_block)
    return HUGE_VAL;
  const int middle_runs = middle_runs_of(layout, window, gap_tiles > 0);
  const int totals = middle_runs > 0 ? shape.lines * (shape.runs + middle_runs) : 0;
  const int shared_bytes =
      tile_cells(layout, shape.lines, shape.runs, window).count * layout.element_bytes +
      3 * totals * layout.state_bytes + 64;
  if (shared_bytes > limits.shared_bytes_per_block) return HUGE_VAL;

  const int most_threads = is_light_state(layout.state_bytes) ? 1024 : 512;
  const int blocks_per_sm = std::max(
      1,
      std::min(most_threads / shape.threads, limits.shared_bytes_per_sm / (shared_bytes + 1024)));
  const double results = round_up(shape.lines * shape.runs, shape.threads) * layout.run;
  const double cells = shape.lines * (tile_length + window);
  const double per_append = 1.0 + 3.0 * layout.state_bytes / layout.element_bytes;
  const double instructions = 300.0 * shape.threads + results * (14 + 3.5 * per_append) +
                              cells * (layout.in_bytes == layout.element_bytes ? 3 : 12) +
                              totals * layout.run * (1 + 1.7 * per_append);
  const double row_bytes = layout.in_interleaves && shape.lines < layout.line_count
                               ? shape.lines * layout.in_bytes
                               : HUGE_VAL;
  const double own = shape.lines * std::min<double>(tile_length, layout.length);
  const double bytes =
      (own * (layout.in_bytes + layout.out_bytes) + 0.2 * (cells - own) * layout.in_bytes) *
      (1 + 8 / row_bytes);
  const double arithmetic = instructions * layout.element_bytes / 32;
  const double overlap =
      1 + 0.6 / (blocks_per_sm * blocks_per_sm) + 40.0 / (blocks_per_sm * shape.threads);
  const double tile_cost =
      overlap * std::max(bytes, arithmetic) + 0.1 * std::min(bytes, arithmetic);
  const double totals_cost = gap_tiles > 0 ? 1.2 * shape.lines * tile_length * layout.in_bytes *
                                                 static_cast<double>(tiles + gap_tiles)
                                           : 0;
  const auto groups = static_cast<double>(ceil_div(layout.line_count, shape.lines));
  return std::max<double>(groups * static_cast<double>(tiles), limits.sm_count) * tile_cost +
         groups * totals_cost;
}

/// Tiles of about `size` runs that cover a line evenly.
int runs_per_tile(const SlideLayout& layout, int lines, int size, bool has_gap) {
  const int64_t runs = ceil_div(layout.length, layout.run);
  const int most = std::max(size / lines, 1);
  // Shorter tiles would have too many totals for the limit on scratch memory.
  if (has_gap) return std::max(most, 8);
  const int64_t tiles = ceil_div(runs, most);
  // Tiles that are whole chunks long can move in chunks.
  const int unit = tiles == 1 || layout.in_interleaves ? 1 : 4;
  return static_cast<int>(round_up(ceil_div(runs, tiles), unit));
}

}  // namespace

SlidePlan plan_with(const SlideLayout& layout, SlideShape shape) {
  const int tile_length = shape.runs * layout.run;
  const int64_t gap_tiles =
      shape.has_gap ? std::max<int64_t>(layout.window / tile_length - 1, 0) : 0;
  return {layout,      shape,
          tile_length, ceil_div(layout.length, tile_length),
          gap_tiles,   layout.window - gap_tiles * tile_length};
}

SlidePlan plan_slide(const SlideLayout& layout, const GpuLimits& limits) {
  SlidePlan best{};
  double least_cost = HUGE_VAL;
  const auto consider = [&](int lines, int runs, int threads, bool has_gap) {
    const int strip_lines = layout.in_interleaves ? 1024 / layout.in_bytes : 1;
    const SlidePlan plan = plan_with(layout, {lines, runs, threads, has_gap, strip_lines});
    if (has_gap && plan.gap_tiles == 0) return;
    if (const double cost = estimated_cost(plan, limits); cost < least_cost) {
      least_cost = cost;
      best = plan;
    }
  };
  for (const int threads : {128, 256, kMostSlideThreads}) {
    for (const int size : {threads, 2 * threads}) {
      for (int wanted = 1; wanted <= size && wanted / 2 < layout.line_count; wanted *= 2) {
        const auto lines = static_cast<int>(std::min<int64_t>(wanted, layout.line_count));
        for (const bool has_gap : {false, true})
          consider(lines, runs_per_tile(layout, lines, size, has_gap), threads, has_gap);
      }
    }
  }
  return best;
}

double slide_cost(SlideProblem problem) {
  const bool has_laps = !take_laps(problem, kLongestSlideRun).empty();
  const GpuLimits& limits = gpu_limits(problem.out.device());
  return (has_laps ? 1.5 : 1) * estimated_cost(plan_slide(layout_of(problem), limits), limits);
}

}  // namespace smemkit
