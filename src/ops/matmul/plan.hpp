#pragma once

#include <cstdint>

#include "ops/matmul/job.hpp"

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

/// Every slice but the last is a multiple of this deep, and so of every kernel's step.
inline constexpr int kSliceStep = 64;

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
Plan plan_product(const Product& product, const MatmulOptions& options, const Target& target);

/// The rows from `row` and the columns from `col` on, `m` by `n` of them.
Product part_of(Product product, int64_t row, int64_t col, int64_t m, int64_t n);

/// How a repacked operand lies in scratch memory.
struct Packing {
  int64_t row_stride;
  int64_t col_stride;
  int64_t matrix_stride;
  int64_t bytes;
};

Packing packing_of(const Product& product, const Matrices& operand, int64_t rows,
                   Precision precision);

/// The partial sums of `slices` slices.
int64_t partial_bytes(const Product& product, int slices);

/// How many lanes of the dot kernel share one output.
int dot_lanes(const Product& product);

/// Whether the dot kernel can read 16 bytes at a time.
bool has_wide_dots(const Product& product);

}  // namespace smemkit::gemm
