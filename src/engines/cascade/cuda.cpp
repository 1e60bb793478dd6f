#include "engines/cascade/cuda.hpp"

#include <limits>
#include <memory>

#include "engines/cascade/builder.hpp"
#include "engines/cascade/direct.hpp"
#include "engines/cascade/schedule.hpp"

namespace smemkit::cascade {
namespace {

std::optional<Trip> trip_in_tiles(const Cascade& cascade, const Group& group, Columns columns,
                                  const Queue& queue) {
  const std::optional<Sketch> sketch = sketch_of(cascade, group, columns);
  if (!sketch) return std::nullopt;
  const std::optional<Tiling> tiling =
      cheapest_tiling(*sketch, cascade.filter, gpu_limits(queue.device));
  if (!tiling) return std::nullopt;
  const auto prepare = [sketch = *sketch, tiling = *tiling, &cascade, queue] {
    return [sketch, queue,
            launch = launch_of(sketch, tiling, cascade.filter)](const Filter& filter) mutable {
      attach_arrays(launch, sketch, filter);
      launch_tiles(launch, queue.stream);
    };
  };
  return Trip{tiling->cost, prepare};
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

}  // namespace

void run_on_gpu(const Problem& problem, Stream stream) {
  const Cascade cascade = cascade_of(problem);
  const Queue queue{problem.out.device(), stream};
  run_in_trips(cascade, queue, [&](const Group& group) -> Trip {
    std::optional<Trip> trip = trip_in_tiles(cascade, group, Columns::kFastestAxis, queue);
    if (!trip && group.size() > 1) return {std::numeric_limits<double>::infinity(), {}};
    if (!trip) trip = trip_in_tiles(cascade, group, Columns::kWindowedAxis, queue);
    return trip ? *std::move(trip) : direct_trip(cascade, *group[0], queue);
  });
}

bool try_stencil(const Filter& filter, std::span<const double> weights, const PerAxis& weight_steps,
                 const Queue& queue) {
  const Cascade cascade{filter, {}, {{filter.window, filter.before, weights, weight_steps}}};
  const std::optional<Trip> trip =
      trip_in_tiles(cascade, {cascade.stages.data()}, Columns::kFastestAxis, queue);
  if (trip) trip->prepare()(filter);
  return trip.has_value();
}

}  // namespace smemkit::cascade
