#include <algorithm>
#include <bit>
#include <ranges>

#include "engines/march/march.hpp"
#include "engines/neighbourhood/box_tiling.hpp"
#include "engines/neighbourhood/direct.hpp"
#include "engines/neighbourhood/ping_pong.hpp"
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

/// Splits the steps among launches.
class Schedule {
 public:
  Schedule(const Filter& filter, const GpuWeights& weights, int64_t steps, Device device)
      : marching_(as_marching_stencil(filter, weights, device)),
        needs_conversion_(filter.in.dtype != filter.out.dtype || filter.in.strides[0] != 1),
        steps_left_(steps) {}

  [[nodiscard]] bool done() const { return steps_left_ == 0; }

  [[nodiscard]] int64_t launches() const {
    if (!marching_) return steps_left_;
    const int64_t first = needs_conversion_ ? 1 : 0;
    const auto rest = static_cast<uint64_t>(steps_left_ - first);
    return first + static_cast<int64_t>(rest / marching_->most_steps) +
           std::popcount(rest % marching_->most_steps);
  }

  void launch_next(const Filter& filter, GpuWeights& weights, const Queue& queue) {
    const bool marches = marching_ && !needs_conversion_ && steps_left_ >= 2;
    needs_conversion_ = false;
    if (!marches) {
      step_once(filter, weights, queue);
      --steps_left_;
      return;
    }
    const auto steps =
        static_cast<int>(std::bit_floor(std::min<uint64_t>(steps_left_, marching_->most_steps)));
    (marching_->rank == 2 ? march_rows : march_planes)(filter, *marching_, steps, queue);
    steps_left_ -= steps;
  }

 private:
  std::optional<MarchingStencil> marching_;
  bool needs_conversion_;
  int64_t steps_left_;
};

}  // namespace

void stencil_cuda(const StencilProblem& problem, Stream stream) {
  const Queue queue{problem.out.device(), stream};
  std::vector<int> call_axes;
  Filter filter =
      make_filter(problem.in, problem.out, problem.window, problem.mode, problem.cval, &call_axes);
  GpuWeights weights(problem.weights, call_axes, working_dtype(filter.out.dtype), queue);
  Schedule schedule(filter, weights, problem.steps, queue.device);
  PingPong arrays(filter, schedule.launches(), queue);
  while (!schedule.done()) {
    arrays.route(filter);
    schedule.launch_next(filter, weights, queue);
  }
}

}  // namespace smemkit
