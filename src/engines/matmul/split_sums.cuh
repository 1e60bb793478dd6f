#pragma once

#include "engines/matmul/split.hpp"
#include "engines/matmul/warp_sums.cuh"

namespace smemkit::gemm {

struct RowScale {
  static constexpr int kNotFinite = 1000;

  __device__ explicit RowScale(RowRange range) {
    const int largest = static_cast<int>(range.largest >> 23);
    const int smallest = static_cast<int>((0 - range.negated_smallest) >> 23);
    exponent = largest == 255 ? kNotFinite : largest - 127;
    is_lossy = largest - smallest > 27;
  }

  int exponent;  ///< Of the row's largest magnitude.
  /// Whether some value is so far below the largest that its low part underflows. The error is
  /// then up to 2^-36, after scaling, instead of relative to the value.
  bool is_lossy;
};

/// In two steps, because the power itself may be beyond float32.
__device__ __forceinline__ float times_power_of_two(float value, int exponent) {
  exponent = min(max(exponent, -252), 254);
  const int half = exponent >> 1;
  return value * __int_as_float((half + 127) << 23) * __int_as_float((exponent - half + 127) << 23);
}

/// Stores high x high sums plus their corrections, unscaled. Marks the tile to be done again if
/// float32 might meet an infinity or a NaN, or if underflow might show in a sum.
template <class Sums>
__device__ __forceinline__ void store_split_sums(Sums& sums, const Sums& corrections,
                                                 const Product& product, const SplitScales& scales,
                                                 const WorkItem& item, WarpCorner corner) {
  if (item.row >= product.m) return;
  // k products, each below 2^(exponents + 2), cannot overflow under this. `product.k` is 2 k.
  const int largest_safe_exponent = 125 - (64 - __clzll(product.k));
  // Underflow adds at most 2^-20 k to a scaled sum: sqrt(k) 2^-24 of one that is this large.
  const float least_trusted = 16 * sqrtf(static_cast<float>(item.depth) / 2);
  const auto first = scales.batch(item.batch);
  const RowRange* a = scales.a + first.of[0] + item.row;
  const RowRange* b = scales.b + first.of[1] + item.col;
  const int last_row = at_most(product.m - item.row, kSplitTile.m) - 1;
  const int last_col = at_most(product.n - item.col, kSplitTile.n) - 1;

  bool redo = false;
#pragma unroll
  for (int i = 0; i < Sums::kRows; ++i) {
    const int row = corner.lane_row() + 8 * i;
    const RowScale row_scale(row <= last_row ? a[row] : RowRange{});
#pragma unroll
    for (int j = 0; j < 2 * Sums::kPairs; ++j) {
      const int col = corner.lane_col() + j / 2 * 8 + j % 2;
      const RowScale col_scale(col <= last_col ? b[col] : RowRange{});
      const int exponent = row_scale.exponent + col_scale.exponent;
      float& sum = sums(i, j / 2, j % 2);
      sum = fmaf(corrections(i, j / 2, j % 2), 1 / kLowScale, sum);
      const bool is_doubtful =
          (row_scale.is_lossy | col_scale.is_lossy) & (fabsf(sum) < least_trusted);
      redo |= (is_doubtful | (exponent > largest_safe_exponent)) & (row <= last_row) &
              (col <= last_col);
      sum = times_power_of_two(sum, exponent - 2 * kScaledExponent);
    }
  }
  store_sums<float>(sums, product, item, corner);
  if (!redo) return;
  const int64_t tile_row = item.batch * ceil_div(product.m, kSplitTile.m) + item.row / kSplitTile.m;
  atomicOr(&scales.redo[tile_row * ceil_div(product.n, kSplitTile.n) + item.col / kSplitTile.n],
           1U);
}

}  // namespace smemkit::gemm
