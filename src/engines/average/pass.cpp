#include "engines/average/pass.hpp"

#include <algorithm>
#include <numeric>

#include "engines/average/lines.hpp"
#include "engines/common/sector.hpp"
#include "engines/neighbourhood/box_sums.hpp"
#include "engines/neighbourhood/brick_plan.hpp"
#include "engines/neighbourhood/merged_taps.hpp"
#include "engines/neighbourhood/runs_plan.hpp"
#include "engines/slide/plan.hpp"

// The slide engine takes any one axis. The other ways are there for the cases where they are
// faster.
namespace smemkit {
namespace {

View view_of(const FilterArray& array, Device device) {
  Dims shape;
  Dims strides;
  for (int axis = 0; axis < array.rank(); ++axis) {
    shape.push_back(array.extents[axis]);
    strides.push_back(array.strides[axis]);
  }
  return {array.data, array.dtype, shape, device, strides};
}

/// What the slide engine's estimate leaves out, as timed on an H100. It gathers a few interleaved
/// lines element by element, and short lines of narrow elements too.
double slowdown_of_slide(const Filter& filter, int axis) {
  const PerAxis& extents = filter.in.extents;
  const auto element_bytes = static_cast<int64_t>(size_of(filter.in.dtype));
  if (axis == 0) return extents[0] < 1000 && element_bytes < 4 ? 1.4 : 1;
  const int64_t row_bytes =
      std::accumulate(extents.begin(), extents.begin() + axis, element_bytes, std::multiplies{});
  return row_bytes < kSectorBytes && axis + 1 < filter.in.rank() ? 2.2 : 1;
}

AveragePass by_sliding(const Filter& filter, int axis, const Queue& queue) {
  const SlideProblem problem{view_of(filter.in, queue.device),
                             view_of(filter.out, queue.device),
                             axis,
                             filter.window[axis],
                             -filter.before[axis],
                             filter.boundary().mode,
                             filter.boundary().cval,
                             operators::ScaledSumChoice{window_size(filter)}};
  return {slide_cost(problem) * slowdown_of_slide(filter, axis), kSlideCuda.scratch_bytes(problem),
          [=](void* scratch) { kSlideCuda.run(problem, scratch, queue.stream); }};
}

/// Several axes at once, and short windows or axes.
AveragePass in_neighbourhoods(const Filter& filter, const Queue& queue) {
  const double divisor = window_size(filter);
  const auto boxes = plan_moving_sums(filter, divisor, queue.device);
  if (!boxes) return {};
  if (const auto runs = plan_runs(filter); runs && beats(runs, *boxes)) {
    return {runs->cost, 0, [=, job = divided(summed_runs(filter, *runs), divisor)](void*) {
              launch_runs(job, queue.stream);
            }};
  }
  // Estimates hold for a full GPU. An array that is one box is done in the time of a launch.
  return {boxes->launch.tiles == 1 ? 0 : boxes->cost, 0,
          [=, launch = boxes->launch](void*) { launch_boxes(launch, queue.stream); }};
}

/// A window that goes round a short axis weighs each element by how often it meets it.
AveragePass in_merged_runs(Filter filter, int axis, const Queue& queue) {
  // Counting takes the host time and memory for each tap.
  constexpr int64_t kMostTapsToCount = 1 << 12;
  const Dims shape{filter.in.extents[axis]};
  Window window{{filter.window[axis]}, {filter.before[axis]}, {filter.boundary()}};
  if (filter.window[axis] > kMostTapsToCount || !may_merge_taps(window, shape)) return {};
  const double divisor = window_size(filter);
  std::vector<double> counts(filter.window[axis], 1);
  merge_taps(window, counts, 1, shape, 0);
  filter.window[axis] = window.extents[0];
  filter.before[axis] = window.before[0];
  const auto runs = plan_runs(filter);
  if (!runs) return {};
  const RunsJob job =
      divided(weighted_runs(filter, *runs, counts, PerAxis(filter.window.size(), 1)), divisor);
  return {runs->cost, 0, [=](void*) { launch_runs(job, queue.stream); }};
}

AveragePass in_bricks_or(AveragePass other, const Filter& filter, const Queue& queue) {
  const auto plan = plan_bricks(filter, false, other.cost, queue.device);
  if (!plan) return other;
  constexpr double kOne[] = {1};
  const BrickJob job =
      brick_job(filter, *plan, kOne, PerAxis(filter.window.size(), 0), window_size(filter));
  return {plan->cost, 0, [=](void*) { launch_bricks(job, queue.stream); }};
}

AveragePass in_lines(const Filter& filter, int axis, const Queue& queue) {
  const auto plan = axis == 0 ? plan_lines(filter) : std::nullopt;
  if (!plan || filter.window[0] > 2 * filter.in.extents[0]) return {};
  return {plan->cost, plan->sum_count * size_of(working_dtype(filter.out.dtype)),
          [=, chosen = *plan](void* sums) {
            sum_lines(filter, chosen, window_size(filter), sums, queue.stream);
          }};
}

}  // namespace

double window_size(const Filter& filter) {
  return std::accumulate(
      filter.window.begin(), filter.window.end(), 1.0,
      [](double size, int64_t length) { return size * static_cast<double>(length); });
}

AveragePass cheapest_pass(const Filter& filter, const Queue& queue) {
  const AxisNumbers axes = filter.windowed_axes();
  AveragePass best = in_neighbourhoods(filter, queue);
  if (axes.size() <= 1 && best.cost > 0) {
    const int axis = axes.empty() ? 0 : axes[0];
    best = std::ranges::min({best, by_sliding(filter, axis, queue), in_lines(filter, axis, queue),
                             in_merged_runs(filter, axis, queue)},
                            {}, &AveragePass::cost);
  }
  return in_bricks_or(std::move(best), filter, queue);
}

}  // namespace smemkit
