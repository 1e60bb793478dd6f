#include "engines/march/march.hpp"

namespace smemkit {

std::optional<MarchingStencil> as_marching_stencil(const Filter& filter, const GpuWeights& weights,
                                                   Device device) {
  const int rank = filter.windowed_rank();
  const DType dtype = filter.out.dtype;
  if (!weights.on_host() || rank < 2 || rank > 3 || !filter.has_radius_one() ||
      dtype != working_dtype(dtype) || filter.out.strides[0] != 1) {
    return std::nullopt;
  }
  // Below these extents, most of a tile would lie outside the array.
  const int64_t least_extents[] = {rank == 2 ? 64 : 40, rank == 2 ? 24 : 40, 8};
  for (int axis = 0; axis < rank; ++axis) {
    const int64_t extent = filter.out.extents[axis];
    if (extent < least_extents[axis] || extent > 1 << 30) return std::nullopt;
  }
  const int steps = rank == 3 ? most_plane_steps(filter, device) : most_row_steps(dtype);
  const MarchingStencil stencil{rank, neighbourhood_of(filter, weights.reader()),
                                filter.source ? steps : 2, steps};
  // In a corner, the kernel takes the constant of the rows' ends.
  const AxisBoundary& row_ends = filter.boundaries[0];
  const AxisBoundary& column_ends = filter.boundaries[1];
  const bool takes_corners =
      rank == 2 && (row_ends.mode != Mode::kConstant || column_ends.mode != Mode::kConstant ||
                    row_ends.is_like(column_ends) || row_ends.precedence > column_ends.precedence);
  if (steps < 2 || !(stencil.weights.is_star || takes_corners)) return std::nullopt;
  return stencil;
}

}  // namespace smemkit
