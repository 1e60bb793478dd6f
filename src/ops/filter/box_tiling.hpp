#pragma once

#include <functional>
#include <optional>

#include "ops/filter/box_builder.hpp"

namespace smemkit {

/// What choosing a tile needs to know of a program.
struct BoxJob {
  /// Inputs per tile beyond its results, along each axis.
  PerAxis halo;
  /// The length of runs along each axis: 1 for none, `kShortRun` if short ones will do.
  PerAxis run;
  /// Shared memory, in boxes with halos and in boxes without; only an estimate.
  double halo_boxes;
  double plain_boxes;
  int weight_count = 1;
  double divisor = 1;
  /// Writes the loads and passes for a tile, and returns the results.
  std::function<Box(BoxBuilder&, const PerAxis& tile)> write;
};

struct BoxPlan {
  BoxLaunch launch;
  /// Roughly the time per result, where a tile with no halo takes 1.
  double cost;
  PerAxis tile;
};

/// Finds the tile of least cost. Nothing if even the smallest is too much for shared memory.
std::optional<BoxPlan> plan_boxes(const Filter& filter, const BoxJob& job, Device device);

}  // namespace smemkit
