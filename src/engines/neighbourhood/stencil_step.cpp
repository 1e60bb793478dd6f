#include "engines/neighbourhood/stencil_step.hpp"

#include <algorithm>
#include <ranges>

#include "engines/neighbourhood/box_tiling.hpp"
#include "engines/neighbourhood/direct.hpp"
#include "engines/neighbourhood/plane.hpp"
#include "engines/neighbourhood/runs_plan.hpp"
#include "engines/neighbourhood/volume.hpp"

namespace smemkit {
namespace {

/// Threads compute runs along one axis, which reuse inputs if it has a window. Tries each.
std::optional<BoxPlan> plan_step(const Filter& filter, const GpuWeights& weights, Device device) {
  std::vector<int> run_axes = filter.windowed_axes();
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

}  // namespace

void step_once(const Filter& filter, GpuWeights& weights, const Queue& queue) {
  if (weights.on_host() && (try_plane_filter(filter, weights.reader(), 1, queue.stream) ||
                            try_volume_filter(filter, weights.reader(), 1, queue))) {
    return;
  }
  std::optional<BoxPlan> boxes = plan_step(filter, weights, queue.device);
  const std::optional<RunsPlan> runs = weights.on_host() ? plan_runs(filter) : std::nullopt;
  if (boxes && !beats(runs, *boxes)) {
    weights.attach_to(boxes->launch.program);
    launch_boxes(boxes->launch, queue.stream);
  } else if (runs) {
    launch_runs(weighted_runs(filter, *runs, weights.values(), weights.steps()), queue.stream);
  } else {
    correlate_directly(filter, weights.on_device(), weights.steps(), queue.stream);
  }
}

}  // namespace smemkit
