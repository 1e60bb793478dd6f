#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include "engines/common/arithmetic.hpp"
#include "engines/neighbourhood/box_tiling.hpp"
#include "engines/neighbourhood/ping_pong.hpp"
#include "engines/neighbourhood/plane.hpp"
#include "engines/neighbourhood/runs_plan.hpp"
#include "engines/neighbourhood/volume.hpp"
#include "engines/slide/columns.hpp"
#include "engines/slide/laps.hpp"
#include "engines/slide/lines.hpp"
#include "engines/slide/problem.hpp"

namespace smemkit {
namespace {

/// About what a window costs in parts, in copies of an array of the working type.
constexpr double kCostInParts = 2.3;
/// A window this short fits in a box on any GPU.
constexpr int64_t kAlwaysFits = 64;
/// Longer windows would add too many values one after the other.
constexpr int64_t kLongestInOneBox = 8192;

PerAxis with(PerAxis values, int axis, int64_t value) {
  values[axis] = value;
  return values;
}

double window_size(const Filter& filter) {
  return std::accumulate(
      filter.window.begin(), filter.window.end(), 1.0,
      [](double size, int64_t length) { return size * static_cast<double>(length); });
}

/// All windows in one box: a load with halos, then a pass per axis.
std::optional<BoxPlan> plan_in_one_box(const Filter& filter, double divisor, Device device) {
  const DType working = working_dtype(filter.out.dtype);
  std::vector<int> axes = filter.windowed_axes();
  if (axes.empty()) axes.push_back(filter.out.rank() - 1);
  int passes = 0;
  for (const int axis : axes) {
    if (filter.window[axis] > kLongestInOneBox) return std::nullopt;
    passes += BoxBuilder::passes_for(filter.window[axis], working);
  }
  if (passes > BoxProgram::kMostPasses) return std::nullopt;
  BoxJob job = job_with_halo(filter);
  job.divisor = divisor;
  job.write = [&](BoxBuilder& builder, const PerAxis&) {
    Box box = builder.load_with_halo();
    // The slowest axis first: its halo is the largest share of the box.
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
      box = builder.moving_sums(1 - box.first.buffer, box, *axis, filter.window[*axis]);
    }
    return box;
  };
  std::optional<BoxPlan> best;
  for (const int run : {long_run(working), kShortRun}) {
    if (best && (axes.size() == 1 || best->launch.tiles == 1)) break;
    for (const int axis : axes)
      job.run[axis] = filter.window[axis] > long_run(working) ? long_run(working) : run;
    keep_cheaper(best, plan_boxes(filter, job, device));
  }
  return best;
}

double cost_in_parts(const Filter& filter) {
  return kCostInParts * 2 *
         static_cast<double>(filter.out.size() * size_of(working_dtype(filter.out.dtype)));
}

/// Collects launches and their scratch memory, so that nothing is written if memory runs out.
class Agenda {
 public:
  explicit Agenda(const Queue& queue) : queue_(queue) {}

  [[nodiscard]] Device device() const { return queue_.device; }
  [[nodiscard]] Stream stream() const { return queue_.stream; }

  FilterArray spare_array(DType dtype, const PerAxis& extents) {
    FilterArray array = dense_array(dtype, extents);
    array.data =
        memory_.emplace_back(array.size() * size_of(dtype), queue_.device, queue_.stream).data();
    return array;
  }

  /// One that every pass shares.
  const FilterArray& unrounded_array(DType working, const PerAxis& extents) {
    if (!unrounded_) unrounded_ = spare_array(working, extents);
    return *unrounded_;
  }

  void add(std::function<void()> launch) { launches_.push_back(std::move(launch)); }

  void add(const std::optional<BoxPlan>& plan) {
    if (!plan)
      throw Error(Error::Kind::kDevice, "moving_average: this GPU has too little shared memory");
    add([launch = plan->launch, stream = queue_.stream] { launch_boxes(launch, stream); });
  }

  void run() const {
    for (const auto& launch : launches_) launch();
  }

 private:
  Queue queue_;
  std::deque<Scratch> memory_;
  std::optional<FilterArray> unrounded_;
  std::vector<std::function<void()>> launches_;
};

/// Writes the total of each long run along `axis`, from `-before` on.
void sum_runs(const Filter& filter, int axis, Agenda& agenda) {
  const int run = long_run(filter.out.dtype);
  const PerAxis zeros(filter.window.size(), 0);
  BoxJob job{zeros, PerAxis(zeros.size(), 1), 0, run + 1.0};
  job.write = [&](BoxBuilder& builder, const PerAxis& tile) {
    const PerAxis inputs = with(tile, axis, tile[axis] * run);
    return builder.run_totals(
        1, builder.load(0, filter.in, inputs, inputs, with(zeros, axis, -filter.before[axis])),
        axis);
  };
  agenda.add(plan_boxes(filter, job, agenda.device()));
}

void sum_along(const Filter& filter, int axis, double divisor, Agenda& agenda);

/// For a window too long for a box. A block loads only where its windows start and end; what lies
/// between is a moving sum over the totals of runs, of a window that much shorter.
void sum_in_parts(const Filter& filter, int axis, double divisor, Agenda& agenda) {
  const DType working = working_dtype(filter.out.dtype);
  const int run = long_run(working);
  const int64_t between = filter.window[axis] - 1 - run;
  const int64_t whole_runs = between / run;
  const auto direct = static_cast<int>(between % run);
  const int64_t runs = ceil_div(filter.out.extents[axis], run);
  const PerAxis zeros(filter.window.size(), 0);

  const FilterArray totals =
      agenda.spare_array(working, with(filter.out.extents, axis, runs - 1 + whole_runs));
  const FilterArray middles = agenda.spare_array(working, with(filter.out.extents, axis, runs));
  sum_runs({filter.in, totals, filter.window, with(zeros, axis, filter.before[axis] - run),
            filter.mode, filter.cval},
           axis, agenda);
  sum_along({totals, middles, with(filter.window, axis, whole_runs), zeros, Mode::kNearest, 0},
            axis, 1, agenda);

  BoxJob job{with(zeros, axis, direct),
             with(PerAxis(zeros.size(), 1), axis, run),
             2,
             1 + 1.0 / run,
             1,
             divisor};
  job.write = [&](BoxBuilder& builder, const PerAxis& tile) {
    // Both pieces have one shape, so that one offset serves for both.
    const PerAxis piece = with(tile, axis, round_up(tile[axis], run) + direct);
    const PerAxis tile_runs = with(tile, axis, ceil_div(tile[axis], run));
    const int64_t start = -filter.before[axis];
    const Box starts = builder.load(0, filter.in, piece, tile, with(zeros, axis, start));
    const Box ends =
        builder.load(2, filter.in, piece, tile, with(zeros, axis, start + (whole_runs + 1) * run));
    const Box middle = builder.load(3, middles, tile_runs, tile_runs, zeros);
    return builder.window_sums(1, starts, ends, direct, &middle, axis, tile[axis]);
  };
  agenda.add(plan_boxes(filter, job, agenda.device()));
}

void sum_in_columns(const Filter& filter, const ColumnsPlan& plan, double divisor, Agenda& agenda) {
  const DType working = working_dtype(filter.out.dtype);
  const PerAxis extents{plan.columns, plan.runs + plan.middle_runs};
  const FilterArray totals = agenda.spare_array(working, extents);
  void* heads = agenda.spare_array(working, extents).data;
  const Stream stream = agenda.stream();
  agenda.add([=] { sum_column_runs(filter, plan, totals.data, heads, stream); });
  FilterArray middles = totals;
  if (plan.middle_runs > 1) {
    middles = agenda.spare_array(working, {plan.columns, plan.runs});
    sum_along({totals, middles, {1, plan.middle_runs}, {0, 0}, Mode::kNearest, 0}, 1, 1, agenda);
  }
  agenda.add([=] { average_columns(filter, plan, middles.data, heads, divisor, stream); });
}

/// Takes `plan`, which is the filter's in one box, unless another way is cheaper.
void sum_cheapest_way(const Filter& filter, int axis, double divisor,
                      const std::optional<BoxPlan>& plan, Agenda& agenda) {
  const bool is_short =
      filter.window[axis] <= kAlwaysFits || filter.window[axis] > filter.out.extents[axis];
  const std::optional<LinesPlan> lines = axis == 0 ? plan_lines(filter) : std::nullopt;
  const bool is_tiny = plan && plan->launch.tiles == 1;
  const double cost_to_beat = is_tiny ? 0 : plan ? plan->cost : HUGE_VAL;
  if (const auto columns = plan_columns(filter, axis); columns && columns->cost < cost_to_beat) {
    sum_in_columns(filter, *columns, divisor, agenda);
  } else if (lines && lines->cost < cost_to_beat) {
    void* sums = agenda.spare_array(working_dtype(filter.out.dtype), {lines->sum_count}).data;
    agenda.add([=, chosen = *lines, stream = agenda.stream()] {
      sum_lines(filter, chosen, divisor, sums, stream);
    });
  } else if (plan && (is_short || is_tiny || plan->cost <= cost_in_parts(filter))) {
    agenda.add(plan);
  } else {
    sum_in_parts(filter, axis, divisor, agenda);
  }
}

void sum_along(const Filter& filter, int axis, double divisor, Agenda& agenda) {
  sum_cheapest_way(filter, axis, divisor, plan_in_one_box(filter, divisor, agenda.device()),
                   agenda);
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
  const auto cost_of = [&](std::span<const int> group) {
    const Filter part = restricted(filter, group);
    const auto boxes = plan_in_one_box(part, 1, device);
    const auto columns = group.size() == 1 ? plan_columns(part, group[0]) : std::nullopt;
    const double in_columns = columns ? columns->cost : HUGE_VAL;
    if (!boxes) return group.size() == 1 ? std::min(in_columns, cost_in_parts(filter)) : HUGE_VAL;
    if (const auto runs = plan_runs(part); beats(runs, *boxes)) return runs->cost;
    return boxes->launch.tiles == 1 ? 0 : std::min(in_columns, boxes->cost);
  };
  std::vector<Filter> launches;
  for (std::span<const int> rest = axes; !rest.empty();) {
    std::size_t count = 1;
    for (double cost = cost_of(rest.first(1)); count < rest.size(); ++count) {
      const double together = cost_of(rest.first(count + 1));
      if (together > cost + cost_of(rest.subspan(count, 1))) break;
      cost = together;
    }
    launches.push_back(restricted(filter, rest.first(count)));
    rest = rest.subspan(count);
  }
  return launches;
}

bool try_small_window(const Filter& filter, const Queue& queue) {
  const WeightAt ones = [](int64_t, int64_t, int64_t) { return 1.0; };
  return try_plane_filter(filter, ones, window_size(filter), queue.stream) ||
         try_volume_filter(filter, ones, window_size(filter), queue);
}

void average(const Filter& filter, const Queue& queue, Agenda& agenda) {
  const double divisor = window_size(filter);
  const std::vector<int> axes = filter.windowed_axes();
  Filter shortened = filter;
  const Laps laps = axes.size() == 1 ? take_laps(shortened, axes[0]) : Laps{};
  const bool has_laps = shortened.window != filter.window;
  // The laps may cancel most of the rest, so that must not be rounded to a half first.
  const DType working = working_dtype(filter.out.dtype);
  if (has_laps && filter.out.dtype != working)
    shortened.out = agenda.unrounded_array(working, filter.out.extents);

  const auto boxes = plan_in_one_box(shortened, divisor, queue.device);
  // A window with laps is too long for runs.
  if (const auto runs = plan_runs(filter); runs && boxes && beats(runs, *boxes)) {
    return agenda.add([job = summed_runs(filter, *runs, divisor), stream = queue.stream] {
      launch_runs(job, stream);
    });
  }
  if (axes.size() != 1) return agenda.add(boxes);
  sum_cheapest_way(shortened, axes[0], divisor, boxes, agenda);
  if (has_laps) agenda.add([=] { add_laps(filter, shortened.out, axes[0], laps, queue); });
}

}  // namespace

void moving_average_cuda(const MovingAverageProblem& problem, Stream stream) {
  const Queue queue{problem.out.device(), stream};
  const Filter whole =
      make_filter(problem.in, problem.out, problem.window, problem.mode, problem.cval);
  if (try_small_window(whole, queue)) return;
  std::vector<Filter> launches = split_into_launches(whole, queue.device);
  PingPong arrays(whole, static_cast<int64_t>(launches.size()), queue);
  Agenda agenda(queue);
  for (Filter& filter : launches) {
    arrays.route(filter);
    average(filter, queue, agenda);
  }
  agenda.run();
}

}  // namespace smemkit
