#pragma once

#include "ops/matmul/hopper_pipeline.cuh"
#include "ops/matmul/warpgroup_mma.cuh"

// What the consumer warps do with one item's stages, for each kind of arithmetic.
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
    device::publish_to_copy_engine();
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

/// float16, bfloat16 and tf32: each warpgroup takes 64 rows of the tile.
template <class T, int kWidth>
struct WarpgroupConsumer {
  using Element = T;
  static constexpr int kTileN = kWidth;
  using Sums = WarpSums<float, 1, kTileN / 8>;

  template <Major kA, Major kB>
  __device__ __forceinline__ static void multiply(Sums& sums, int steps,
                                                  Feed<WarpgroupConsumer>& feed) {
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      const auto& stage = feed.acquire();
      begin_products();
#pragma unroll
      for (int k = 0; k < kWarpgroupSteps; ++k) {
        multiply_async<T, kA, kB>(sums, describe<kA>(stage.a, feed.warp / 4 * 64, k),
                                  describe<kB>(stage.b, 0, k), step > 0 || k > 0);
      }
      commit_products();
      wait_products<1>();
      if (step > 0) feed.release();
    }
    wait_products<0>();
    pin(sums);
    feed.release();
  }

  __device__ __forceinline__ static void run(const HopperJob& hopper, const WorkItem& item,
                                             int steps, Feed<WarpgroupConsumer>& feed) {
    const TensorJob& work = hopper.work;
    Sums sums;  // The first product overwrites them.
    if (sizeof(T) == 4 || (work.a_major == Major::kK && work.b_major == Major::kK)) {
      multiply<Major::kK, Major::kK>(sums, steps, feed);
    } else if constexpr (sizeof(T) == 2) {
      if (work.a_major == Major::kK) {
        multiply<Major::kK, Major::kRows>(sums, steps, feed);
      } else if (work.b_major == Major::kK) {
        multiply<Major::kRows, Major::kK>(sums, steps, feed);
      } else {
        multiply<Major::kRows, Major::kRows>(sums, steps, feed);
      }
    }
    if (sizeof(T) == 4 || work.job.slices.count > 1) {
      store_sums<float>(sums, work.job.product, item, {16 * feed.warp, 0});
    } else if constexpr (sizeof(T) == 2) {
      store_through_boxes<T>(sums, hopper, item, feed.warp, feed.storage.boxes[feed.warp]);
    }
  }
};

/// Split precision. A stage's high x high sums are added, with rounding to nearest, while the
/// tensor cores go on with its corrections.
struct SplitConsumer {
  using Element = __half;
  static constexpr int kTileN = kSplitTile.n;
  using Sums = WarpSums<float, 1, kTileN / 8>;

  template <class Pipe>
  __device__ __forceinline__ static void run(const HopperJob& hopper, const WorkItem& item,
                                             int steps, Pipe& feed) {
    constexpr int kLow = kWarpgroupSteps / 2;  // The first step of the low parts.
    Sums sums{};
    Sums recent;
    Sums corrections;
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      const auto& stage = feed.acquire();
      const auto multiply = [&](Sums& into, int a_step, int b_step, bool accumulate) {
        multiply_async<__half, Major::kK, Major::kK>(
            into, describe<Major::kK>(stage.a, feed.warp / 4 * 64, a_step),
            describe<Major::kK>(stage.b, 0, b_step), accumulate);
      };
      begin_products();
#pragma unroll
      for (int k = 0; k < kLow; ++k) multiply(recent, k, k, k > 0);
      commit_products();
#pragma unroll
      for (int k = 0; k < kLow; ++k) {
        multiply(corrections, k, kLow + k, step > 0 || k > 0);
        multiply(corrections, kLow + k, k, true);
      }
      commit_products();
      wait_products<1>();
      pin(recent);
      if (step > 0) feed.release();
#pragma unroll
      for (int index = 0; index < kTileN / 2; ++index) {
        sums.blocks[0][index / 4][index % 4] += recent.blocks[0][index / 4][index % 4];
      }
      pin(sums);
    }
    wait_products<0>();
    pin(corrections);
    feed.release();
    store_split_sums(sums, corrections, hopper.work.job.product, hopper.work.scales, item,
                     {16 * feed.warp, 0});
  }
};

/// float64 has no `wgmma`, so each warp reads its own fragments.
struct DoubleConsumer {
  using Element = double;
  static constexpr int kTileN = 128;

  template <class Pipe>
  __device__ __forceinline__ static void run(const HopperJob& hopper, const WorkItem& item,
                                             int steps, Pipe& feed) {
    WarpProduct<double> warp(hopper.work.a_major, hopper.work.b_major, feed.warp);
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      warp.add(feed.acquire());
      feed.release();
    }
    warp.store(hopper.work, item);
  }
};

}  // namespace smemkit::gemm
