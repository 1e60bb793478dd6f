#include "engines/cascade/cuda.hpp"

#include <cmath>
#include <limits>
#include <memory>

#include "engines/cascade/builder.hpp"
#include "engines/cascade/direct.hpp"
#include "engines/cascade/encoding.hpp"
#include "engines/cascade/marching.hpp"
#include "engines/cascade/schedule.hpp"
#include "engines/common/arithmetic.hpp"
#include "engines/common/cheaper.hpp"
#include "engines/neighbourhood/merged_taps.hpp"
#include "engines/neighbourhood/runs_plan.hpp"

namespace smemkit::cascade {
namespace {

std::optional<Trip> trip_in_tiles(const Cascade& cascade, const Sketch& sketch,
                                  const Queue& queue) {
  const std::optional<Tiling> tiling =
      cheapest_tiling(sketch, cascade.filter, gpu_limits(queue.device));
  if (!tiling) return std::nullopt;
  auto prepare = [sketch, tiling = *tiling, &cascade, queue] {
    return [sketch, queue,
            launch = launch_of(sketch, tiling, cascade.filter)](const Filter& filter) mutable {
      attach_arrays(launch, sketch, filter);
      launch_tiles(launch, queue.stream);
    };
  };
  return Trip{tiling->cost, std::move(prepare)};
}

template <class Program>
Trip marching_trip(const MarchPlan<Program>& plan, const Sketch& sketch, const Queue& queue,
                   void (*launch)(const Program&, Stream)) {
  auto run = [program = plan.program, grid = plan.grid, sketch, queue,
              launch](const Filter& filter) mutable {
    program.arrays = marched_arrays(sketch, filter, grid);
    launch(program, queue.stream);
  };
  return {plan.cost, [run] { return run; }};
}

/// Runs have no tile, and so no halo to compute. They take one axis of a separable weighted sum
/// that gives floats.
std::optional<Trip> trip_in_runs(const Cascade& cascade, const Group& group, const Queue& queue) {
  const Filter filter = filter_of(cascade.filter, group);
  if (group.size() > 1 || cascade.rule.statistic != Statistic::kWeightedSum || filter.source ||
      filter.out.dtype != filter_dtype(filter.in.dtype) || !filter.has_one_boundary())
    return std::nullopt;
  const std::optional<RunsPlan> plan = plan_runs(filter);
  if (!plan) return std::nullopt;
  const auto run = [plan = *plan, &stage = *group[0], queue](const Filter& arrays) {
    launch_runs(weighted_runs(filter_of(arrays, {&stage}), plan, stage.weights, stage.weight_steps),
                queue.stream);
  };
  return Trip{kLaunchCycles + plan->cost / kBytesPerCycle / gpu_limits(queue.device).sm_count,
              [run] { return run; }};
}

/// A pass computes the halo of each row along with its results.
bool has_rows_of_mostly_halo(const Sketch& sketch) {
  const int64_t cols = sketch.extents[kCols];
  return sketch.halo[kCols] > 0 && cols < kLongAxis &&
         cols < sketch.halo[kCols] + 2 * sketch.chunk();
}

/// Marching is faster than tiles wherever the array fills its blocks.
std::optional<Trip> trip_on_chip(const Cascade& cascade, const Group& group, Columns columns,
                                 const Queue& queue, bool may_use_tiles = true) {
  const std::optional<Sketch> sketch = sketch_of(cascade, group, columns);
  if (!sketch) return std::nullopt;
  if (can_march(*sketch, cascade.filter)) {
    const GpuLimits& gpu = gpu_limits(queue.device);
    if (sketch->cell_type == CellType::kDouble && can_sum_keys(cascade, group)) {
      Sketch of_keys = *sketch;
      of_keys.cell_type = CellType::kKey;
      if (const auto plan = plan_strips(of_keys, cascade, gpu))
        return marching_trip(*plan, of_keys, queue, launch_strips);
    }
    if (const auto plan = plan_strips(*sketch, cascade, gpu))
      return marching_trip(*plan, *sketch, queue, launch_strips);
    if (const auto plan = plan_pillars(*sketch, cascade.filter, gpu))
      return marching_trip(*plan, *sketch, queue, launch_pillars);
  }
  if (!may_use_tiles) return std::nullopt;
  std::optional<Trip> trip = trip_in_tiles(cascade, *sketch, queue);
  if (columns == Columns::kFastestAxis && has_rows_of_mostly_halo(*sketch)) {
    keep_cheaper(trip, trip_on_chip(cascade, group, Columns::kFirstLongAxis, queue));
    keep_cheaper(trip, trip_in_runs(cascade, group, queue));
  }
  return trip;
}

Trip direct_trip(const Cascade& cascade, const Stage& stage, const Queue& queue) {
  const auto prepare = [&cascade, &stage, queue] {
    std::shared_ptr<GpuWeights> weights;
    if (!stage.weights.empty()) {
      weights = std::make_shared<GpuWeights>(stage.weights, stage.weight_steps, queue);
      weights->on_device();
    }
    return [&cascade, &stage, queue, weights](const Filter& filter) {
      filter_directly(filter_of(filter, {&stage}), cascade.rule, weights.get(), queue.stream);
    };
  };
  // Dearer than any tiles, and cheaper than no way at all.
  return {std::numeric_limits<float>::max(), prepare};
}

/// The bytes that a copy moves in a stencil's time, as fitted to an H100. A trip's own cost leaves
/// out that the idle warps of a narrow strip hide no latency.
double cost_in_bytes(const Trip& trip, const Filter& filter, const GpuLimits& gpu) {
  constexpr double kSlowdown = 1.2;
  constexpr double kIdlingPower = 0.6;
  constexpr double kMostIdling = 2;
  const int64_t cols = filter.out.extents[0];
  const double spread =
      static_cast<double>(round_up(cols, kMostStripResults)) / static_cast<double>(cols);
  const double idling = std::min(std::pow(spread, kIdlingPower), kMostIdling);
  return kSlowdown * idling * trip.cost * kBytesPerCycle * gpu.sm_count;
}

void run_cascade(const Problem& problem, Stream stream) {
  const Cascade cascade = cascade_of(problem);
  const Queue queue{problem.out.device(), stream};
  // The host takes about as long to plan a trip as to launch it.
  const double least_cost = copy_cost(cascade.filter, gpu_limits(queue.device)) + kLaunchCycles;
  run_in_trips(cascade, queue, least_cost, [&](const Group& group) -> Trip {
    std::optional<Trip> trip = trip_on_chip(cascade, group, Columns::kFastestAxis, queue);
    if (!trip && group.size() > 1) return {std::numeric_limits<double>::infinity(), {}};
    if (!trip) trip = trip_on_chip(cascade, group, Columns::kWindowedAxis, queue);
    return trip ? *std::move(trip) : direct_trip(cascade, *group[0], queue);
  });
}

}  // namespace

void run_on_gpu(const Problem& problem, Stream stream) {
  const Dims& shape = problem.in.shape();
  // Integer results depend on the order of their sums.
  if (!problem.is_separable || problem.weights.empty() || !is_floating(problem.out.dtype()) ||
      !may_merge_taps(problem.window, shape))
    return run_cascade(problem, stream);
  Problem merged = problem;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (merged.window.extents[axis] > 1)
      merge_taps(merged.window, merged.weights[axis], 1, shape, axis);
  }
  run_cascade(merged, stream);
}

bool try_stencil(const Filter& filter, std::span<const double> weights, const PerAxis& weight_steps,
                 bool may_use_tiles, const std::function<bool(double)>& queue_if_cheaper,
                 const Queue& queue) {
  const Cascade cascade{filter, {}, {{filter.window, filter.before, weights, weight_steps}}};
  const std::optional<Trip> trip =
      trip_on_chip(cascade, {cascade.stages.data()}, Columns::kFastestAxis, queue, may_use_tiles);
  if (!trip) return false;
  if (!queue_if_cheaper(cost_in_bytes(*trip, filter, gpu_limits(queue.device))))
    trip->prepare()(filter);
  return true;
}

}  // namespace smemkit::cascade
