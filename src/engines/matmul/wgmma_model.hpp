#pragma once

#include "engines/matmul/wgmma_footprint.hpp"

namespace smemkit::gemm::wgmma {

/// What the L2 cache is taken to hold of the operands.
enum class Cache {
  kHoldsAll,
  kHoldsWhatFits,  ///< As after the same call.
};

/// The time of a launch on the H100, less what every launch takes. `extents` is already transposed,
/// if the plan says so.
double estimate_ns(const Extents& extents, const Plan& plan, const Footprint& use, Cache cache);

}  // namespace smemkit::gemm::wgmma
