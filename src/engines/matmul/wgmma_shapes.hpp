#pragma once

#include <vector>

#include "engines/matmul/wgmma_footprint.hpp"

// Chooses the `wgmma` kernel's tile, cluster and slices, from a model of its time on the H100.
namespace smemkit::gemm::wgmma {

inline constexpr ClusterShape kClusters[] = {
    {1, 1, 1}, {2, 1, 1}, {1, 2, 1}, {4, 1, 1}, {2, 2, 1}, {1, 4, 1},  // Each tile by one block.
    {1, 1, 2}, {1, 1, 3}, {1, 1, 4}, {1, 1, 6}, {1, 1, 8}, {2, 1, 2}, {1, 2, 2}, {4, 1, 2},
};

/// No launch is estimated at less.
inline constexpr double kLeastCycles = 1000;

/// The shape of the least estimated time, with at most `most_slices` slices. Like those of the
/// other kernels, its `cycles` are for operands that are in the cache.
Plan fastest_shape(const Extents& extents, int most_slices);

/// Whether the kernel has the plan's width, and can cut its loads and k as the plan asks.
SMEMKIT_API bool can_take(const Product& product, const Plan& plan);

/// A few shapes that between them take each way of loading and of storing.
std::vector<Plan> sample_shapes(const Product& product, int most_slices);

}  // namespace smemkit::gemm::wgmma
