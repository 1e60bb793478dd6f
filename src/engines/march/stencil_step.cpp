#include "engines/march/stencil_step.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "engines/cascade/cuda.hpp"
#include "engines/cascade/direct.hpp"
#include "engines/common/cheaper.hpp"
#include "engines/neighbourhood/box_tiling.hpp"
#include "engines/neighbourhood/brick_plan.hpp"
#include "engines/neighbourhood/plane.hpp"
#include "engines/neighbourhood/runs_plan.hpp"
#include "engines/neighbourhood/volume.hpp"

namespace smemkit {
namespace {

/// Threads compute runs along one axis, which reuse inputs if it has a window. Tries each.
std::optional<BoxPlan> plan_step(const Filter& filter, const GpuWeights& weights, Device device) {
  AxisNumbers run_axes = filter.windowed_axes();
  if (run_axes.size() < 3) {
    const auto length = [&](int axis) {
      return filter.window[axis] == 1 ? filter.out.extents[axis] : 0;
    };
    run_axes.push_back(std::ranges::max(std::views::iota(0, filter.out.rank()), {}, length));
  }
  std::optional<BoxPlan> best;
  for (const int axis : run_axes) {
    for (const int run : {long_run(working_dtype(filter.out.dtype)), kShortRun}) {
      if (best && (run == kShortRun || best->launch.tiles == 1)) break;
      BoxJob job = job_with_halo(filter);
      job.weight_count = weights.count();
      job.run[axis] = run;
      job.write = [&](BoxBuilder& builder, const PerAxis&) {
        return builder.weighted_sums(1, builder.load_with_halo(), axis, filter.window,
                                     weights.steps());
      };
      keep_cheaper(best, plan_boxes(filter, job, device));
    }
  }
  return best;
}

/// The cascade reads whole chunks, where rows are long enough to fill its patches.
bool has_long_rows(const Filter& filter) {
  constexpr int64_t kLongRow = 64;
  return filter.in.strides[0] == 1 && filter.out.strides[0] == 1 &&
         filter.out.extents[0] >= kLongRow;
}

/// The cascade skips zero weights at no cost. That pays for many weights over several axes.
bool suits_cascade(const Filter& filter, const GpuWeights& weights) {
  constexpr int kManyWeights = 25;
  return weights.count() >= kManyWeights && filter.windowed_axes().size() >= 2 &&
         has_long_rows(filter);
}

/// With fewer weights, only the cascade's strips and pillars beat boxes and runs.
bool suits_tiles(const Filter& filter, const GpuWeights& weights) {
  return weights.count() > (filter.window[0] > 1 ? kMostTapsInRuns / 2 : kMostTapsInRuns);
}

/// Whether a step takes the GPU longer than it takes the host to plan it in every way.
bool is_worth_every_plan(const Filter& filter) { return filter.out.size() >= 1 << 24; }

/// Bricks spend as much on a zero weight as on any other, so they are for dense windows.
bool try_bricks(const Filter& filter, const GpuWeights& weights, double other_cost,
                const Queue& queue) {
  if (!weights.on_host()) return false;
  const auto zeros = std::ranges::count(weights.values(), 0.0);
  if (2 * zeros > weights.count()) return false;
  const std::optional<BrickPlan> plan = plan_bricks(filter, zeros > 0, other_cost, queue.device);
  if (!plan) return false;
  launch_bricks(brick_job(filter, *plan, weights.values(), weights.steps()), queue.stream);
  return true;
}

/// Queues the cheapest of boxes, runs and bricks, if it costs less than `other_cost`.
bool try_neighbourhoods(const Filter& filter, GpuWeights& weights, double other_cost,
                        const Queue& queue) {
  std::optional<BoxPlan> boxes = plan_step(filter, weights, queue.device);
  const std::optional<RunsPlan> runs = weights.on_host() ? plan_runs(filter) : std::nullopt;
  const double cost = std::min(boxes ? boxes->cost : HUGE_VAL, runs ? runs->cost : HUGE_VAL);
  if (try_bricks(filter, weights, std::min(cost, other_cost), queue)) return true;
  if (cost >= other_cost) return false;
  if (boxes && !beats(runs, *boxes)) {
    weights.attach_to(boxes->launch.program);
    launch_boxes(boxes->launch, queue.stream);
  } else if (runs) {
    launch_runs(weighted_runs(filter, *runs, weights.values(), weights.steps()), queue.stream);
  }
  return true;
}

}  // namespace

void step_once(const Filter& filter, GpuWeights& weights, const Queue& queue) {
  // Only the cascade and the direct kernel take any other call.
  const bool is_plain = filter.has_one_boundary() && !filter.source &&
                        filter.out.dtype == filter_dtype(filter.in.dtype);
  if (weights.on_host()) {
    const bool prefers_cascade = !is_plain || suits_cascade(filter, weights);
    // The plane kernel converts each half once for every row of a patch that reads it.
    const bool skips_plane = prefers_cascade && size_of(filter.out.dtype) == 2;
    if (is_plain && !skips_plane && try_plane_filter(filter, weights.reader(), 1, queue.stream))
      return;
    if (is_plain && try_volume_filter(filter, weights.reader(), 1, queue)) return;
    const bool compares = is_plain && is_worth_every_plan(filter) && has_long_rows(filter);
    const bool may_use_tiles = !is_plain || (prefers_cascade && suits_tiles(filter, weights));
    const auto queue_if_cheaper = [&](double cost) {
      return compares && try_neighbourhoods(filter, weights, cost, queue);
    };
    if ((prefers_cascade || compares) &&
        cascade::try_stencil(filter, weights.values(), weights.steps(), may_use_tiles,
                             queue_if_cheaper, queue))
      return;
  }
  if (is_plain && try_neighbourhoods(filter, weights, HUGE_VAL, queue)) return;
  cascade::filter_directly(filter, {}, &weights, queue.stream);
}

}  // namespace smemkit
