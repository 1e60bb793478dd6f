#pragma once

#include "ops/matmul/split_sums.cuh"
#include "ops/matmul/warp_mma.cuh"

// What each of eight warps does with the stages of a 128 x 128 tile: its own 64 x 32 part.
namespace smemkit::gemm {

/// One step of a tile's operands.
template <class T, int kTileN>
struct Stage {
  device::OperandTile<T, 128> a;
  device::OperandTile<T, kTileN> b;
};

/// What the tensor-core kernels take.
struct TensorJob {
  Job job;
  Major a_major;
  Major b_major;
  SplitScales scales;

  TensorJob(const Product& product, const Slices& slices, TileShape tile, const SplitScales& split)
      : job(product, slices, tile),
        a_major(is_k_major(product.a) ? Major::kK : Major::kRows),
        b_major(is_k_major(product.b) ? Major::kK : Major::kRows),
        scales(split) {}
};

template <class T>
class WarpProduct {
 public:
  using Element = T;
  static constexpr bool kIsAlwaysKMajor = sizeof(T) == 4;

  __device__ WarpProduct(Major a_major, Major b_major, int warp)
      : corner_{warp % 2 * 64, warp / 2 * 32}, a_(a_major, corner_.row), b_(b_major, corner_.col) {}

  __device__ __forceinline__ void add(const Stage<T, 128>& stage) {
#pragma unroll
    for (int step = 0; step < a_.kSteps; ++step) {
      const Fragment<T> b[] = {b_.read(stage.b, 0, step), b_.read(stage.b, 1, step)};
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const Fragment<T> a = a_.read(stage.a, i, step);
#pragma unroll
        for (int j = 0; j < 4; ++j) multiply_add(sums_.blocks[i][j], a, b[j / 2], j % 2);
      }
    }
  }

  __device__ __forceinline__ void store(const TensorJob& work, const WorkItem& item) {
    with_output_type<T>(
        work.job, [&]<class Out>(Out) { store_sums<Out>(sums_, work.job.product, item, corner_); });
  }

 protected:
  using Sums = WarpSums<Accumulator<T>, 4, 4>;

  WarpCorner corner_;
  FragmentReader<device::OperandTile<T, 128>, Side::kA> a_;
  FragmentReader<device::OperandTile<T, 128>, Side::kB> b_;
  Sums sums_{};
};

/// Tensor cores round toward zero, so they sum high x high over one stage only, and ordinary
/// additions carry that on. The corrections are too small for their rounding to matter.
class SplitWarpProduct : public WarpProduct<__half> {
 public:
  static constexpr bool kIsAlwaysKMajor = true;

  using WarpProduct::WarpProduct;

  __device__ __forceinline__ void add(const Stage<__half, 128>& stage) {
    constexpr int kLow = 2;  // The first step of the low parts.
    Fragment<__half> b[2][2 * kLow];
#pragma unroll
    for (int index = 0; index < 8; ++index)
      b[index / 4][index % 4] = b_.read(stage.b, index / 4, index % 4);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      float recent[4][4] = {};
#pragma unroll
      for (int step = 0; step < kLow; ++step) {
        const Fragment<__half> high = a_.read(stage.a, i, step);
        const Fragment<__half> low = a_.read(stage.a, i, kLow + step);
#pragma unroll
        for (int j = 0; j < 4; ++j) {
          multiply_add(corrections_.blocks[i][j], high, b[j / 2][kLow + step], j % 2);
          multiply_add(recent[j], high, b[j / 2][step], j % 2);
          multiply_add(corrections_.blocks[i][j], low, b[j / 2][step], j % 2);
        }
      }
#pragma unroll
      for (int index = 0; index < 16; ++index)
        sums_.blocks[i][index / 4][index % 4] += recent[index / 4][index % 4];
    }
  }

  __device__ __forceinline__ void store(const TensorJob& work, const WorkItem& item) {
    store_split_sums(sums_, corrections_, work.job.product, work.scales, item, corner_);
  }

 private:
  Sums corrections_{};
};

}  // namespace smemkit::gemm
