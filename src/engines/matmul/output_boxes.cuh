#pragma once

#include "engines/matmul/hopper_pipeline.cuh"

namespace smemkit::gemm {

/// Stores a warp's 16 rows of 2-byte outputs through shared memory, 64 columns at a time: by the
/// copy engine if it can address the output, and else a row at a time.
template <class T, int kBlocks>
__device__ __forceinline__ void store_through_boxes(const WarpSums<float, 1, kBlocks>& sums,
                                                    const HopperJob& hopper, const WorkItem& item,
                                                    int warp, OutputBox (&boxes)[2]) {
  using Pair = std::conditional_t<std::is_same_v<T, __half>, __half2, __nv_bfloat162>;
  constexpr int kBoxes = kBlocks / 8;
  const Product& product = hopper.work.job.product;
  const int lane = threadIdx.x % 32;
  const int64_t row = item.row + 16 * warp;
#pragma unroll
  for (int index = 0; index < kBoxes; ++index) {
    OutputBox& box = boxes[index % 2];
    device::wait_box_stores<(kBoxes > 1 ? 1 : 0)>();
    __syncwarp();  // the box is free
#pragma unroll
    for (int j = 0; j < 8; ++j) {
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        const float2 values{sums(i, 8 * index + j, 0), sums(i, 8 * index + j, 1)};
        auto& pair = reinterpret_cast<Pair&>(box(lane / 4 + 8 * i, 8 * j + lane % 4 * 2));
        if constexpr (std::is_same_v<T, __half>) {
          pair = __float22half2_rn(values);
        } else {
          pair = __float22bfloat162_rn(values);
        }
      }
    }
    device::fence_copy_engine();
    __syncwarp();  // the box is full
    const int64_t col = item.col + OutputBox::kCols * index;
    if (hopper.has_out_map) {
      if (lane == 0) {
        hopper.out.store(&box, {static_cast<int>(row), static_cast<int>(col),
                                static_cast<int>(item.out_offset)});
      }
      continue;
    }
    const Matrices& out = product.out;
    auto* line = static_cast<uint16_t*>(out.data) + item.out_offset + row * out.row_stride +
                 (col + lane) * out.col_stride;
    const int rows = at_most(product.m - row, OutputBox::kRows);
    const int cols = at_most(product.n - col, OutputBox::kCols);
#pragma unroll 4
    for (int i = 0; i < rows; ++i, line += out.row_stride) {
      if (lane < cols) line[0] = box(i, lane);
      if (lane + 32 < cols) line[32 * out.col_stride] = box(i, lane + 32);
    }
  }
}

}  // namespace smemkit::gemm
