#include <algorithm>
#include <numeric>

#include "ops/common/arithmetic.hpp"
#include "ops/filter/box_tiling.hpp"
#include "ops/filter/ping_pong.hpp"
#include "ops/filter/plane.hpp"
#include "ops/moving_average/laps.hpp"
#include "ops/moving_average/problem.hpp"

namespace smemkit {
namespace {

/// Past this cost, a window is cheaper in parts than in one box with its halo.
constexpr double kMostSingleAxisCost = 2.2;
/// A window this short fits in a box on any GPU.
constexpr int64_t kAlwaysFits = 64;

PerAxis with(PerAxis values, int axis, int64_t value) {
  values[axis] = value;
  return values;
}

double window_size(const Filter& filter) {
  return std::accumulate(filter.window.begin(), filter.window.end(), 1.0,
                         [](double size, int64_t length) { return size * static_cast<double>(length); });
}

/// All windows in one box: a load with halos, then a pass per axis.
std::optional<BoxPlan> plan_in_one_box(const Filter& filter, double divisor, Device device) {
  const DType working = working_dtype(filter.out.dtype);
  std::vector<int> axes = filter.windowed_axes();
  if (axes.empty()) axes.push_back(filter.out.rank() - 1);
  BoxJob job{filter.window, PerAxis(filter.window.size(), 1), 1, 1, 1, divisor};
  for (int64_t& halo : job.halo) --halo;
  int passes = 0;
  for (const int axis : axes) {
    job.run[axis] = filter.window[axis] > long_run(working) ? long_run(working) : kShortRun;
    passes += BoxBuilder::passes_for(filter.window[axis], working);
  }
  if (passes > BoxProgram::kMostPasses) return std::nullopt;
  job.write = [&](BoxBuilder& builder, const PerAxis&) {
    Box box = builder.load_with_halo();
    // The slowest axis first: its halo is the largest share of the box.
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
      box = builder.moving_sums(1 - box.first.buffer, box, *axis, filter.window[*axis]);
    }
    return box;
  };
  return plan_boxes(filter, job, device);
}

void launch_planned(const Filter& filter, const BoxJob& job, const Queue& queue) {
  const auto plan = plan_boxes(filter, job, queue.device);
  if (!plan) { fprintf(stderr, "NOPLAN %f %f", job.halo_boxes, job.plain_boxes); for (int k = 0; k < filter.out.rank(); ++k) fprintf(stderr, " [%ld w%ld]", filter.out.extents[k], filter.window[k]); fprintf(stderr, "\n"); }
  launch_boxes(plan.value().launch, queue.stream);
}

/// Writes the total of each long run along `axis`, from `-before` on.
void sum_runs(const Filter& filter, int axis, const Queue& queue) {
  const int run = long_run(filter.out.dtype);
  const PerAxis zeros(filter.window.size(), 0);
  BoxJob job{zeros, PerAxis(zeros.size(), 1), 0, run + 1.0};
  job.write = [&](BoxBuilder& builder, const PerAxis& tile) {
    const PerAxis inputs = with(tile, axis, tile[axis] * run);
    return builder.run_totals(1, builder.load(0, filter.in, inputs, inputs, with(zeros, axis, -filter.before[axis])), axis);
  };
  launch_planned(filter, job, queue);
}

void sum_along(const Filter& filter, int axis, double divisor, const Queue& queue);

/// For a window too long for a box. A block loads only where its windows start and end; what lies
/// between is a moving sum over the totals of runs, of a window that much shorter.
void sum_in_parts(const Filter& filter, int axis, double divisor, const Queue& queue) {
  const DType working = working_dtype(filter.out.dtype);
  const int run = long_run(working);
  const int64_t between = filter.window[axis] - 1 - run;
  const int64_t whole_runs = between / run;
  const auto direct = static_cast<int>(between % run);
  const int64_t runs = ceil_div(filter.out.extents[axis], run);
  const PerAxis zeros(filter.window.size(), 0);

  FilterArray totals = dense_array(working, with(filter.out.extents, axis, runs - 1 + whole_runs));
  FilterArray middles = dense_array(working, with(filter.out.extents, axis, runs));
  const Scratch totals_memory(totals.size() * size_of(working), queue.device, queue.stream);
  const Scratch middles_memory(middles.size() * size_of(working), queue.device, queue.stream);
  totals.data = totals_memory.data();
  middles.data = middles_memory.data();
  sum_runs({filter.in, totals, filter.window, with(zeros, axis, filter.before[axis] - run), filter.mode, filter.cval}, axis, queue);
  sum_along({totals, middles, with(filter.window, axis, whole_runs), zeros, Mode::kNearest, 0}, axis, 1, queue);

  BoxJob job{with(zeros, axis, direct), with(PerAxis(zeros.size(), 1), axis, run), 2, 1 + 1.0 / run, 1, divisor};
  job.write = [&](BoxBuilder& builder, const PerAxis& tile) {
    // Both pieces have one shape, so that one offset serves for both.
    const PerAxis piece = with(tile, axis, round_up(tile[axis], run) + direct);
    const PerAxis tile_runs = with(tile, axis, ceil_div(tile[axis], run));
    const int64_t start = -filter.before[axis];
    const Box starts = builder.load(0, filter.in, piece, tile, with(zeros, axis, start));
    const Box ends = builder.load(2, filter.in, piece, tile, with(zeros, axis, start + (whole_runs + 1) * run));
    const Box middle = builder.load(3, middles, tile_runs, tile_runs, zeros);
    return builder.window_sums(1, starts, ends, direct, &middle, axis, tile[axis]);
  };
  launch_planned(filter, job, queue);
}

void sum_along(const Filter& filter, int axis, double divisor, const Queue& queue) {
  const std::optional<BoxPlan> plan = plan_in_one_box(filter, divisor, queue.device);
  if (plan && (plan->cost <= kMostSingleAxisCost || filter.window[axis] <= kAlwaysFits ||
               plan->tile[axis] == filter.out.extents[axis])) {
    launch_boxes(plan->launch, queue.stream);
  } else {
    sum_in_parts(filter, axis, divisor, queue);
  }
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

/// Groups the windowed axes into launches: together while that is cheaper than one by one.
std::vector<Filter> split_into_launches(const Filter& filter, Device device) {
  const std::vector<int> axes = filter.windowed_axes();
  if (axes.size() <= 1) return {filter};
  std::vector<Filter> launches;
  for (std::span<const int> rest = axes; !rest.empty();) {
    std::size_t count = rest.size();
    for (; count > 1; --count) {
      const auto plan = plan_in_one_box(restricted(filter, rest.first(count)), 1, device);
      if (plan && (plan->cost <= 0.5 + 0.75 * static_cast<double>(count) || plan->launch.tiles == 1)) break;
    }
    launches.push_back(restricted(filter, rest.first(count)));
    rest = rest.subspan(count);
  }
  return launches;
}

void average(const Filter& filter, const Queue& queue) {
  const double divisor = window_size(filter);
  if (try_plane_filter(filter, [](int64_t, int64_t) { return 1.0; }, divisor, queue.stream)) return;
  const std::vector<int> axes = filter.windowed_axes();
  if (axes.size() != 1) {
    launch_boxes(plan_in_one_box(filter, divisor, queue.device).value().launch, queue.stream);
    return;
  }
  Filter shortened = filter;
  const Laps laps = take_laps(shortened, axes[0]);
  sum_along(shortened, axes[0], divisor, queue);
  if (shortened.window != filter.window) add_laps(filter, axes[0], laps, queue);
}

}  // namespace

void moving_average_cuda(const MovingAverageProblem& problem, Stream stream) {
  const Queue queue{problem.out.device(), stream};
  const Filter whole = make_filter(problem.in, problem.out, problem.window, problem.mode, problem.cval);
  std::vector<Filter> launches = split_into_launches(whole, queue.device);
  PingPong arrays(whole, static_cast<int64_t>(launches.size()), queue);
  for (Filter& filter : launches) {
    arrays.route(filter);
    average(filter, queue);
  }
}

}  // namespace smemkit
