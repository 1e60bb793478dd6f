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
  const MarchingStencil stencil{
      rank, neighbourhood_of(filter, weights.reader()),
      rank == 3 ? most_plane_steps(dtype, device) : most_row_steps(dtype)};
  if (stencil.most_steps < 2 || (rank == 3 && !stencil.weights.is_star)) return std::nullopt;
  return stencil;
}

}  // namespace smemkit
