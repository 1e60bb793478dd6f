#pragma once

#include "engines/matmul/work_item.cuh"

namespace smemkit::gemm {

/// A warp's sums, as tensor cores hold them: blocks of 16 x 8, in each of which a lane has two
/// neighbouring columns of row `lane / 4` and of the row 8 below.
template <class Sum, int kBlocksDown, int kBlocksAcross>
struct WarpSums {
  static constexpr int kRows = 2 * kBlocksDown;  ///< A lane's, 8 apart.
  static constexpr int kPairs = kBlocksAcross;   ///< A lane's pairs of columns, 8 apart.

  Sum blocks[kBlocksDown][kBlocksAcross][4];

  __device__ Sum& operator()(int row, int pair, int v) {
    return blocks[row / 2][pair][row % 2 * 2 + v];
  }
  __device__ Sum operator()(int row, int pair, int v) const {
    return blocks[row / 2][pair][row % 2 * 2 + v];
  }
};

/// The first output of a warp within its tile.
struct WarpCorner {
  int row;
  int col;

  [[nodiscard]] __device__ int lane_row() const {
    return row + static_cast<int>(threadIdx.x % 32 / 4);
  }
  [[nodiscard]] __device__ int lane_col() const {
    return col + static_cast<int>(threadIdx.x % 4 * 2);
  }
};

template <class Out, class Sums>
__device__ __forceinline__ void store_sums(const Sums& sums, const Product& product,
                                           const WorkItem& item, WarpCorner corner) {
  const OutputCorner<Out, 2> out(product, item.out_offset, item.row + corner.lane_row(),
                                 item.col + corner.lane_col());
  out.template store<Sums::kRows, 8, Sums::kPairs, 8>(
      0, [&](int i, int j, int v) { return sums(i, j, v); });
}

}  // namespace smemkit::gemm
