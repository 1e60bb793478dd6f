#include <algorithm>

#include "engines/common/arithmetic.hpp"
#include "engines/common/weight.hpp"
#include "engines/neighbourhood/brick_plan.hpp"

namespace smemkit {
namespace {

int cell_bytes(int64_t cells) { return static_cast<int>(cells * sizeof(float)); }

BrickJob::Side side_of(const FilterArray& array, const BrickCells& cells, const PerAxis& shifts,
                       int64_t first_cell) {
  BrickJob::Side side{static_cast<char*>(array.data), array.dtype, static_cast<int>(cells.rows),
                      static_cast<int>(cells.pitch), static_cast<int>(first_cell)};
  for (int axis = cells.row_axis; axis < array.rank(); ++axis) {
    side.axes[axis - cells.row_axis] = {
        SmallDivisor(static_cast<int>(cells.extents[axis])), static_cast<int>(shifts[axis]),
        array.strides[axis] * static_cast<int64_t>(size_of(array.dtype))};
  }
  return side;
}

BrickJob::TapAxis brick_tap_axis(const Filter& filter, int axis, const BrickCells& in,
                                 const BrickCells& out) {
  if (axis < 0) return {.cells = 1, .results = 1};
  const int64_t cells = in.extents[axis];
  const bool is_whole = out.extents[axis] == filter.out.extents[axis];
  BrickJob::TapAxis taps{is_whole ? -static_cast<int>(filter.before[axis]) : 0,
                         static_cast<int>(cells), static_cast<int>(out.extents[axis]),
                         cell_bytes(in.steps[axis]), cell_bytes(out.steps[axis])};
  const Mode mode = is_whole ? filter.boundary().mode : Mode::kConstant;
  for (int k = -BrickJob::kEdgeLength; k < BrickJob::kEdgeLength; ++k) {
    const auto source = source_index<int64_t>(k < 0 ? k : cells + k, cells, mode);
    taps.edge_bytes[BrickJob::kEdgeLength + k] =
        source < 0 ? BrickJob::kOutside : cell_bytes(source * in.steps[axis]);
  }
  return taps;
}

void list_brick_weights(BrickJob& job, const Filter& filter, const BrickPlan& plan,
                        std::span<const double> weights, const PerAxis& weight_steps) {
  const BrickWindow& window = kBrickWindows[plan.window];
  for (int index = 0; index < window.march * window.beside * window.across; ++index) {
    const int taps[] = {index / (window.beside * window.across), index % window.across,
                        index / window.across % window.beside};
    int64_t position = 0;
    bool is_padding = false;
    for (int role = 0; role < 3; ++role) {
      const int axis = plan.axes[role];
      if (axis < 0) continue;
      is_padding = is_padding || taps[role] >= filter.window[axis];
      position += taps[role] * weight_steps[axis];
    }
    job.weights[index] = is_padding ? 0 : weight_as<float>(weights[position]);
    job.has_zeros = job.has_zeros || job.weights[index] == 0;
  }
}

void list_shares(BrickJob& job, const BrickPlan& plan, const BrickCells& in,
                 const BrickCells& out) {
  job.shares = 1;
  for (int axis = 0; axis < std::ssize(plan.tile); ++axis) {
    const int share = plan.share_along(axis);
    const auto count = static_cast<int>(ceil_div(plan.tile[axis], share));
    if (count == 1) continue;
    const auto role = static_cast<int>(std::ranges::find(plan.axes, axis) - plan.axes.begin());
    const bool has_role = role < std::ssize(plan.axes);
    job.share_axes[job.share_rank++] = {
        SmallDivisor(count), has_role ? 0 : cell_bytes(in.steps[axis]),
        cell_bytes(share * out.steps[axis]), has_role ? 1 << role * BrickJob::kPlaceBits : 0};
    job.shares *= count;
  }
}

}  // namespace

BrickCells::BrickCells(const Filter& filter, const PerAxis& tile, bool has_halo, int padding)
    : extents(tile) {
  const int rank = filter.out.rank();
  while (row_axis < rank - 1 && tile[row_axis] == filter.out.extents[row_axis]) ++row_axis;
  for (int axis = 0; axis < rank; ++axis) {
    if (has_halo && tile[axis] < filter.out.extents[axis]) extents[axis] += filter.window[axis] - 1;
    steps.push_back(axis <= row_axis ? cols : (cols + padding) * rows);
    (axis <= row_axis ? cols : rows) *= extents[axis];
  }
  pitch = cols + padding;
}

BrickJob brick_job(const Filter& filter, const BrickPlan& plan, std::span<const double> weights,
                   const PerAxis& weight_steps, double divisor) {
  const BrickCells in(filter, plan.tile, true, plan.in_padding);
  const BrickCells out(filter, plan.tile, false, plan.out_padding);
  BrickJob job{.window = plan.window,
               .taps_across = static_cast<int>(filter.window[plan.axes[BrickJob::kAcross]]),
               .leg = plan.leg,
               .mode = filter.boundary().mode,
               .cval = static_cast<float>(filter.boundary().cval),
               .divisor = static_cast<float>(divisor),
               .inverse = static_cast<float>(1 / divisor),
               .constant_cell = static_cast<int>(in.count()),
               .cells = static_cast<int>(in.count() + 1 + out.count()),
               .bricks = 1,
               .group = SmallDivisor(static_cast<int>(in.steps[in.row_axis]))};
  PerAxis shifts(plan.tile.size(), 0);
  job.out = side_of(filter.out, out, shifts, in.count() + 1);
  for (int axis = in.row_axis; axis < filter.out.rank(); ++axis) {
    const int64_t extent = filter.out.extents[axis];
    const int64_t tiles = ceil_div(extent, plan.tile[axis]);
    job.axes[job.rank++] = {Divisor(tiles), extent, static_cast<int>(plan.tile[axis])};
    job.bricks *= tiles;
    if (tiles > 1) shifts[axis] = -filter.before[axis];
  }
  job.in = side_of(filter.in, in, shifts, 0);
  for (int role = 0; role < 3; ++role)
    job.taps[role] = brick_tap_axis(filter, plan.axes[role], in, out);
  list_brick_weights(job, filter, plan, weights, weight_steps);
  list_shares(job, plan, in, out);
  return job;
}

}  // namespace smemkit
