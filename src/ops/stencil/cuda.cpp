#include <algorithm>
#include <bit>

#include "ops/filter/box_tiling.hpp"
#include "ops/filter/ping_pong.hpp"
#include "ops/filter/plane.hpp"
#include "ops/stencil/direct.hpp"
#include "ops/stencil/march.hpp"

namespace smemkit {
namespace {

/// Threads compute runs along a windowed axis, to reuse its inputs. One across the rows suits best,
/// as it leaves the lanes side by side.
int choose_run_axis(const Filter& filter) {
  const auto merit = [&](int axis) {
    return std::tuple(filter.out.extents[axis] >= kShortRun, axis != 0, filter.window[axis]);
  };
  const std::vector<int> windowed = filter.windowed_axes();
  return windowed.empty() ? filter.out.rank() - 1 : std::ranges::max(windowed, {}, merit);
}

void step_once(const Filter& filter, GpuWeights& weights, const Queue& queue) {
  const auto weight_at = [&](int64_t row, int64_t col) { return weights.at(0, row, col); };
  if (weights.on_host() && try_plane_filter(filter, weight_at, 1, queue.stream)) return;

  const int run_axis = choose_run_axis(filter);
  BoxJob job{filter.window, PerAxis(filter.window.size(), 1), 1, 1, weights.count()};
  for (int64_t& halo : job.halo) --halo;
  job.run[run_axis] = kShortRun;
  job.write = [&](BoxBuilder& builder, const PerAxis&) {
    return builder.weighted_sums(1, builder.load_with_halo(), run_axis, filter.window, weights.steps());
  };
  if (std::optional<BoxPlan> plan = plan_boxes(filter, job, queue.device)) {
    weights.attach_to(plan->launch.program);
    launch_boxes(plan->launch, queue.stream);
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
    return first + static_cast<int64_t>(rest / marching_->most_steps) + std::popcount(rest % marching_->most_steps);
  }

  void launch_next(const Filter& filter, GpuWeights& weights, const Queue& queue) {
    const bool marches = marching_ && !needs_conversion_ && steps_left_ >= marching_->fewest_steps;
    needs_conversion_ = false;
    if (!marches) {
      step_once(filter, weights, queue);
      --steps_left_;
      return;
    }
    const auto steps = static_cast<int>(std::bit_floor(std::min<uint64_t>(steps_left_, marching_->most_steps)));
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
  Filter filter = make_filter(problem.in, problem.out, problem.window, problem.mode, problem.cval, &call_axes);
  GpuWeights weights(problem.weights, call_axes, working_dtype(filter.out.dtype), queue);
  Schedule schedule(filter, weights, problem.steps, queue.device);
  PingPong arrays(filter, schedule.launches(), queue);
  while (!schedule.done()) {
    arrays.route(filter);
    schedule.launch_next(filter, weights, queue);
  }
}

}  // namespace smemkit
