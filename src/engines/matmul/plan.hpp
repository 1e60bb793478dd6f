#pragma once

#include <cstdint>
#include <vector>

#include "engines/matmul/job.hpp"

namespace smemkit::gemm {

/// A GPU, and the code that this build loads on it.
struct Target {
  int architecture = 0;     ///< That the loaded code was written for: 80 for sm_80.
  bool has_hopper = false;  ///< Whether the sm_90a kernels are loaded.
  int sm_count = 0;
};

enum class Kernel {
  kDot,     ///< A few lanes per output: vectors, and matrices of a few elements. Takes any strides.
  kFma,     ///< Register tiles of fused multiply-adds.
  kMma,     ///< `mma.sync` on tiles that the block copies.
  kHopper,  ///< Consumer warpgroups on a ring that the copy engine fills.
};

/// Split precision's tile, which is also the unit that is done again in full precision.
inline constexpr TileShape kSplitTile{128, 128};

struct Plan {
  Kernel kernel = Kernel::kDot;
  Precision precision = Precision::kFull;  ///< The one that is used.
  TileShape tile;
  int slices = 1;
  bool repack_a = false;
  bool repack_b = false;
  /// If not 0, this many last rows or columns are a product of their own, and the rest another.
  int64_t peeled_rows = 0;
  int64_t peeled_cols = 0;
  int64_t scratch_bytes = 0;
  double cycles = 0;  ///< The estimate that plans are compared by.
};

/// The fastest way, by a model of the H100, that needs no more scratch than twice the operands.
/// It depends on nothing but its arguments, so neither do the result's bits.
SMEMKIT_API Plan plan_product(const Product& product, const MatmulOptions& options,
                              const Target& target);

/// One plan for each kernel that the planner weighs, with k in up to `slices` slices, whatever its
/// speed and its scratch.
SMEMKIT_API std::vector<Plan> every_plan(const Product& product, const MatmulOptions& options,
                                         const Target& target, int slices);

inline bool is_hopper_fma(const Plan& plan, const Product& product) {
  return plan.kernel == Kernel::kHopper && product.dtype == DType::kFloat32 &&
         plan.precision == Precision::kFull;
}

/// Of each slice but the last: a multiple of every kernel's step.
inline int64_t slice_depth(const Product& product, int64_t slices) {
  return round_up(ceil_div(product.k, slices), 64);
}

/// How a repacked operand lies in scratch memory.
struct Packing {
  int64_t row_stride;
  int64_t col_stride;
  int64_t matrix_stride;
  int64_t bytes;
};

Packing packing_of(const Product& product, const Matrices& operand, int64_t rows, const Plan& plan);

enum class DotReading {
  kSingle,  ///< An element at a time.
  kAlongK,  ///< 16 bytes of both operands.
  kAcross,  ///< 16 bytes of `b`, for as many neighbouring outputs.
};

struct DotShape {
  DotReading reading;
  int lanes;  ///< That share an output.
};

DotShape dot_shape(const Product& product);

}  // namespace smemkit::gemm
