#include "ops/stencil/march.hpp"

#include <cstdlib>

#include "ops/common/tune.hpp"

namespace smemkit {

std::optional<MarchingStencil> as_marching_stencil(const Filter& filter, const GpuWeights& weights, Device device) {
  const std::vector<int> windowed = filter.windowed_axes();
  const DType dtype = filter.out.dtype;
  if (!weights.on_host() || windowed.empty() || windowed.back() < 1 || windowed.back() > 2 ||
      (dtype != DType::kFloat32 && dtype != DType::kFloat64) || filter.out.strides[0] != 1 || tune("MARCH_OFF", 0)) {
    return std::nullopt;
  }
  const int rank = windowed.back() + 1;
  // Below these extents, most of a tile would lie outside the array.
  const int64_t least_extents[] = {rank == 2 ? 64 : 40, rank == 2 ? 16 : 40, 8};
  for (int axis = 0; axis < rank; ++axis) {
    const int64_t extent = filter.out.extents[axis];
    if (filter.before[axis] > 1 || filter.window[axis] - filter.before[axis] > 2 ||
        extent < least_extents[axis] || extent > 1 << 30) {
      return std::nullopt;
    }
  }

  const int most_steps = rank == 3 ? most_plane_steps(dtype, device) : dtype == DType::kFloat64 ? 4 : 8;
  if (most_steps == 0) return std::nullopt;
  MarchingStencil stencil{rank, {}, tune("MARCH_STEPS", most_steps), rank == 2 ? 2 : 1};
  const auto centred = [&](int axis, int64_t tap) { return axis < rank ? tap - filter.before[axis] : 0; };
  for (int64_t plane = 0; plane < (rank == 3 ? filter.window[2] : 1); ++plane) {
    for (int64_t row = 0; row < filter.window[1]; ++row) {
      for (int64_t col = 0; col < filter.window[0]; ++col) {
        const int64_t z = centred(2, plane);
        const int64_t y = centred(1, row);
        const int64_t x = centred(0, col);
        const double weight = weights.at(plane, row, col);
        if (rank == 3 && weight != 0 && std::abs(z) + std::abs(y) + std::abs(x) > 1) return std::nullopt;
        stencil.weights[z + 1][y + 1][x + 1] = weight;
      }
    }
  }
  return stencil;
}

}  // namespace smemkit
