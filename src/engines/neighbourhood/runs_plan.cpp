#include "engines/neighbourhood/runs_plan.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

#include "engines/common/arithmetic.hpp"
#include "engines/neighbourhood/box_cost.hpp"

namespace smemkit {
namespace {

constexpr int64_t kMostInAnInt = INT32_MAX - 1024;

int64_t bytes_along(const FilterArray& array, int axis) {
  return array.strides[axis] * static_cast<int64_t>(size_of(array.dtype));
}

bool fits_in_ints(const Filter& filter) {
  for (int axis = 0; axis < filter.out.rank(); ++axis) {
    if (std::max({filter.out.extents[axis], std::abs(bytes_along(filter.in, axis)),
                  std::abs(bytes_along(filter.out, axis))}) > kMostInAnInt)
      return false;
  }
  return true;
}

int64_t threads_along(const Filter& filter, const RunsPlan& plan) {
  return ceil_div(filter.out.extents[plan.axis], kRunLength * plan.spacing) * plan.spacing;
}

/// Wide enough for a warp's results to lie side by side, and wasting little of the last run.
int spacing_for(int64_t extent, int64_t side_by_side) {
  const int64_t groups = ceil_div(extent, kRunLength * ceil_div(int64_t{32}, side_by_side));
  return static_cast<int>(ceil_div(extent, kRunLength * groups));
}

/// Besides the wait for memory. Fitted to an H100, on which it is typically off by a quarter.
double instructions_per_result(const Filter& filter, const RunsPlan& plan, int64_t taps,
                               int64_t side_by_side) {
  const int64_t along = filter.window[plan.axis];
  const int64_t lines = taps / along;
  const auto passes = static_cast<double>(ceil_div(along, kTapsPerLoad));
  const double scatter = std::max(32.0 / static_cast<double>(side_by_side * plan.spacing) - 1, 0.0);
  const double per_line =
      (along == 1 ? 6.2 : 8.7) + 0.2 * scatter + (filter.out.dtype == DType::kFloat64 ? 2.8 : 0);
  const double share_on_edge =
      along == 1 ? 0 : std::min(32.0 / static_cast<double>(filter.out.extents[plan.axis]), 1.0);
  return 1 + 0.7 * static_cast<double>(taps) + 0.9 * scatter +
         passes * (static_cast<double>(lines) * per_line + 6.4 * share_on_edge);
}

RunsJob::TapAxis tap_axis(const Filter& filter, int axis) {
  const int64_t extent = filter.out.extents[axis];
  RunsJob::TapAxis taps{static_cast<int>(bytes_along(filter.in, axis)), static_cast<int>(extent),
                        static_cast<int>(filter.window[axis]),
                        static_cast<int>(filter.before[axis])};
  for (int k = -kMostTapsInRuns; k < kMostTapsInRuns; ++k) {
    taps.edges[kMostTapsInRuns + k] = static_cast<int>(
        source_index<int64_t>(k < 0 ? k : extent + k, extent, filter.boundary().mode));
  }
  return taps;
}

RunsJob::ThreadAxis& add_thread_axis(RunsJob& job, int64_t count) {
  const uint32_t shift = std::bit_width(static_cast<uint64_t>(count - 1));
  const auto multiplier =
      static_cast<uint32_t>((((int64_t{1} << shift) - count) << 32) / count + 1);
  job.threads *= count;
  return job.axes[job.rank++] = {static_cast<uint32_t>(count), multiplier, shift};
}

void list_weights(RunsJob& job, std::span<const double> weights, int64_t along_step,
                  const std::array<int64_t, RunsJob::kCrossAxes>& cross_steps) {
  const int lines = job.cross[0].window * job.cross[1].window * job.cross[2].window;
  int next = 0;
  for (int first = 0; first < job.along.window; first += kTapsPerLoad) {
    for (int line = 0; line < lines; ++line) {
      int64_t start = 0;
      for (int c = 0, rest = line; c < RunsJob::kCrossAxes; rest /= job.cross[c++].window)
        start += rest % job.cross[c].window * cross_steps[c];
      for (int tap = first; tap < std::min(first + kTapsPerLoad, job.along.window); ++tap, ++next) {
        job.double_weights[next] = weights[start + tap * along_step];
        job.float_weights[next] = static_cast<float>(job.double_weights[next]);
      }
    }
  }
}

}  // namespace

std::optional<RunsPlan> plan_runs(const Filter& filter) {
  const std::vector<int> windowed = filter.windowed_axes();
  int64_t taps = 1;
  for (const int axis : windowed) {
    if (filter.window[axis] > kMostTapsInRuns) return std::nullopt;
    taps *= filter.window[axis];
  }
  if (taps > kMostTapsInRuns || windowed.size() > RunsJob::kCrossAxes || !fits_in_ints(filter))
    return std::nullopt;

  const auto moved_bytes =
      filter.out.size() * (size_of(filter.in.dtype) + size_of(filter.out.dtype));
  std::optional<RunsPlan> best;
  int64_t side_by_side = 1;  // Results in the axes before this one.
  for (int axis = 0; axis < filter.out.rank(); side_by_side *= filter.out.extents[axis++]) {
    const int64_t extent = filter.out.extents[axis];
    RunsPlan plan{axis, filter.window[axis] > 1 ? 1 : spacing_for(extent, side_by_side), 0};
    const int64_t threads = threads_along(filter, plan) * (filter.out.size() / extent);
    if (threads > kMostInAnInt) continue;
    plan.cost = 0.9 * static_cast<double>(moved_bytes) +
                instructions_per_result(filter, plan, taps, side_by_side) * kRunLength *
                    static_cast<double>(threads) * kBytesPerInstruction;
    if (!best || plan.cost < best->cost) best = plan;
  }
  return best;
}

RunsJob weighted_runs(const Filter& filter, const RunsPlan& plan, std::span<const double> weights,
                      const PerAxis& weight_steps) {
  RunsJob job{.in = static_cast<const char*>(filter.in.data),
              .out = static_cast<char*>(filter.out.data),
              .in_dtype = filter.in.dtype,
              .cval = filter.boundary().cval,
              .threads = 1,
              .along = tap_axis(filter, plan.axis),
              .spacing = plan.spacing,
              .out_stride_bytes = static_cast<int>(bytes_along(filter.out, plan.axis))};
  std::array<int64_t, RunsJob::kCrossAxes> cross_steps{};
  for (int axis = 0, cross = 0; axis < filter.out.rank(); ++axis) {
    if (axis == plan.axis) {
      if (plan.spacing > 1) add_thread_axis(job, plan.spacing).run_step = 1;
      add_thread_axis(job, threads_along(filter, plan) / plan.spacing).run_step =
          kRunLength * plan.spacing;
      continue;
    }
    RunsJob::ThreadAxis& positions = add_thread_axis(job, filter.out.extents[axis]);
    positions.out_bytes = static_cast<int>(bytes_along(filter.out, axis));
    if (filter.window[axis] == 1) {
      positions.in_bytes = static_cast<int>(bytes_along(filter.in, axis));
    } else {
      positions.cross_steps[cross] = 1;
      cross_steps[cross] = weight_steps[axis];
      job.cross[cross++] = tap_axis(filter, axis);
    }
  }
  list_weights(job, weights, weight_steps[plan.axis], cross_steps);
  return job;
}

RunsJob summed_runs(const Filter& filter, const RunsPlan& plan, double divisor) {
  constexpr double kOne[] = {1};
  RunsJob job = weighted_runs(filter, plan, kOne, PerAxis(filter.window.size(), 0));
  job.divisor = divisor;
  job.inverse = 1 / divisor;
  return job;
}

}  // namespace smemkit
