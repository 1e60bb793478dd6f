#pragma once

#include <array>
#include <optional>
#include <span>

#include "engines/neighbourhood/brick.hpp"

namespace smemkit {

/// The inputs or the results of a brick, in shared memory.
struct BrickCells {
  BrickCells(const Filter& filter, const PerAxis& tile, bool has_halo, int padding);

  [[nodiscard]] int64_t count() const { return rows * pitch; }

  PerAxis extents;
  PerAxis steps;
  int row_axis = 0;  ///< The first that is cut, or else the last.
  int64_t cols = 1;
  int64_t rows = 1;
  int64_t pitch;
};

struct BrickPlan {
  int window;               ///< Among `kBrickWindows`.
  std::array<int, 3> axes;  ///< By role, or -1.
  PerAxis tile;
  int leg = 1;
  int in_padding = 0;  ///< Of a row, in cells.
  int out_padding = 0;
  double cost = 0;  ///< In the unit of `estimate_cost`.

  /// The results that a thread takes along `axis`.
  [[nodiscard]] int share_along(int axis) const {
    if (axis == axes[BrickJob::kAcross]) return kBrickWindows[window].results;
    return axis == axes[BrickJob::kMarch] ? leg : 1;
  }
};

/// Bricks that should be faster than another way, which costs `other_cost`. There are none unless
/// both arrays are dense, and the sums are in float32 and fit a window.
std::optional<BrickPlan> plan_bricks(const Filter& filter, bool has_zeros, double other_cost,
                                     Device device);

BrickJob brick_job(const Filter& filter, const BrickPlan& plan, std::span<const double> weights,
                   const PerAxis& weight_steps, double divisor = 1);

}  // namespace smemkit
