#pragma once

#include "engines/matmul/wgmma_footprint.hpp"

namespace smemkit::gemm::wgmma {

enum class Purpose {
  /// The L2 cache is taken to hold what fits of the operands, as after the same call.
  kChooseShape,
  /// Leaves out what the other kernels' estimates leave out: memory, split lines, the first loads,
  /// and the stores that hold up a block's later items.
  kChooseKernel,
};

/// The time of a launch on the H100, less what every launch takes. `extents` is already transposed,
/// if the plan says so.
double estimate_ns(const Extents& extents, const Plan& plan, const Footprint& use, Purpose purpose);

}  // namespace smemkit::gemm::wgmma
