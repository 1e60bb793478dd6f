#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "engines/neighbourhood/box_sums.hpp"
#include "engines/neighbourhood/ping_pong.hpp"
#include "engines/neighbourhood/plane.hpp"
#include "engines/neighbourhood/runs_plan.hpp"
#include "engines/neighbourhood/volume.hpp"
#include "engines/slide/average_problem.hpp"
#include "engines/slide/plan.hpp"

// A moving average is one slide per axis, unless the neighbourhood engine is cheaper. That can take
// several axes in one launch, and has kernels for very short windows and axes.
namespace smemkit {
namespace {

struct AveragePass {
  double cost = HUGE_VAL;  ///< As `estimate_cost` counts it.
  std::size_t scratch_bytes = 0;
  std::function<void(void* scratch)> launch;
};

double window_size(const Filter& filter) {
  return std::accumulate(
      filter.window.begin(), filter.window.end(), 1.0,
      [](double size, int64_t length) { return size * static_cast<double>(length); });
}

View view_of(const FilterArray& array, Device device) {
  Dims shape;
  Dims strides;
  for (int axis = 0; axis < array.rank(); ++axis) {
    shape.push_back(array.extents[axis]);
    strides.push_back(array.strides[axis]);
  }
  return {array.data, array.dtype, shape, device, strides};
}

AveragePass slide_along(const Filter& filter, int axis, const Queue& queue) {
  const SlideProblem problem{view_of(filter.in, queue.device),
                             view_of(filter.out, queue.device),
                             axis,
                             filter.window[axis],
                             -filter.before[axis],
                             filter.mode,
                             filter.cval,
                             operators::ScaledSumChoice{window_size(filter)}};
  return {slide_cost(problem), kSlideCuda.scratch_bytes(problem),
          [=](void* scratch) { kSlideCuda.run(problem, scratch, queue.stream); }};
}

/// The cheapest way to average along all the filter's windowed axes at once.
AveragePass cheapest_pass(const Filter& filter, const Queue& queue) {
  const std::vector<int> axes = filter.windowed_axes();
  const double divisor = window_size(filter);
  AveragePass fused;
  if (const auto boxes = plan_moving_sums(filter, divisor, queue.device)) {
    // Estimates hold for a full GPU. An array that is one box is done in the time of a launch.
    fused = {boxes->launch.tiles == 1 ? 0 : boxes->cost, 0,
             [=, launch = boxes->launch](void*) { launch_boxes(launch, queue.stream); }};
    if (const auto runs = plan_runs(filter); beats(runs, *boxes)) {
      fused = {runs->cost, 0, [=, job = summed_runs(filter, *runs, divisor)](void*) {
                 launch_runs(job, queue.stream);
               }};
    }
  }
  if (axes.size() > 1) return fused;
  const AveragePass slide = slide_along(filter, axes.empty() ? 0 : axes[0], queue);
  return slide.cost < fused.cost ? slide : fused;
}

/// `filter` with windows along `axes` alone.
Filter restricted(Filter filter, std::span<const int> axes) {
  for (int axis = 0; axis < filter.out.rank(); ++axis) {
    if (std::ranges::count(axes, axis) != 0) continue;
    filter.window[axis] = 1;
    filter.before[axis] = 0;
  }
  return filter;
}

/// Groups the windowed axes into passes: together while that is cheaper than one by one.
std::vector<Filter> split_into_passes(const Filter& filter, const Queue& queue) {
  const std::vector<int> axes = filter.windowed_axes();
  if (axes.size() <= 1) return {filter};
  const auto cost_of = [&](std::span<const int> group) {
    return cheapest_pass(restricted(filter, group), queue).cost;
  };
  std::vector<Filter> passes;
  for (std::span<const int> rest = axes; !rest.empty();) {
    std::size_t count = 1;
    for (double cost = cost_of(rest.first(1)); count < rest.size(); ++count) {
      const double together = cost_of(rest.first(count + 1));
      if (together > cost + cost_of(rest.subspan(count, 1))) break;
      cost = together;
    }
    passes.push_back(restricted(filter, rest.first(count)));
    rest = rest.subspan(count);
  }
  return passes;
}

bool try_small_window(const Filter& filter, const Queue& queue) {
  const WeightAt ones = [](int64_t, int64_t, int64_t) { return 1.0; };
  return try_plane_filter(filter, ones, window_size(filter), queue.stream) ||
         try_volume_filter(filter, ones, window_size(filter), queue);
}

}  // namespace

void moving_average_cuda(const MovingAverageProblem& problem, Stream stream) {
  const Queue queue{problem.out.device(), stream};
  const Filter whole =
      make_filter(problem.in, problem.out, problem.window, problem.mode, problem.cval);
  if (try_small_window(whole, queue)) return;

  std::vector<Filter> filters = split_into_passes(whole, queue);
  PingPong arrays(whole, std::ssize(filters), queue);
  std::vector<AveragePass> passes;
  std::size_t scratch_bytes = 0;
  for (Filter& filter : filters) {
    arrays.route(filter);
    passes.push_back(cheapest_pass(filter, queue));
    scratch_bytes = std::max(scratch_bytes, passes.back().scratch_bytes);
  }
  // All memory is taken first, so that running out of it leaves the output as it was.
  const Scratch scratch(scratch_bytes, queue.device, stream);
  for (const AveragePass& pass : passes) pass.launch(scratch.data());
}

}  // namespace smemkit
