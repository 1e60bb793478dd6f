#pragma once

#include <optional>

#include "engines/neighbourhood/gpu_weights.hpp"
#include "engines/neighbourhood/layout.hpp"

// Stencils of radius 1 that march along the slowest axis, with the last two rows or planes of
// every step in registers. So one trip through memory applies several steps.
namespace smemkit {

struct MarchingStencil {
  int rank;  ///< 2: any 3 x 3 weights. 3: the centre and its six neighbours.
  Neighbourhood weights;
  /// A launch takes a power of two of steps, from the one to the other.
  int least_steps;
  int most_steps;
};

/// Nothing unless the weights, the result's type and the shape suit these kernels.
std::optional<MarchingStencil> as_marching_stencil(const Filter& filter, const GpuWeights& weights,
                                                   Device device);

/// How many steps of rank 2 fit in a thread's registers.
constexpr int most_row_steps(DType dtype) { return dtype == DType::kFloat64 ? 4 : 8; }

/// How many steps of rank 3 fit in a thread's registers and the GPU's shared memory.
int most_plane_steps(const Filter& filter, Device device);

/// Applies `steps` steps. Both arrays have one type and contiguous rows.
void march_rows(const Filter& filter, const MarchingStencil& stencil, int steps,
                const Queue& queue);
void march_planes(const Filter& filter, const MarchingStencil& stencil, int steps,
                  const Queue& queue);

}  // namespace smemkit
