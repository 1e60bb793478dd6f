#pragma once

#include "engines/matmul/split_sums.cuh"
#include "engines/matmul/warp_mma.cuh"

// What each of eight warps does with the stages of a tile 128 rows high: its own part, 32 columns
// wide.
namespace smemkit::gemm {

/// One step of a tile's operands.
template <class T, int kTileN>
struct Stage {
  device::OperandTile<T, 128> a;
  device::OperandTile<T, kTileN> b;
};

/// What the tensor-core kernels take.
struct TensorJob {
  TensorJob(const Product& product, const Slices& slices, TileShape tile, const SplitScales& split)
      : a_major(is_k_major(product.a) ? Major::kK : Major::kRows),
        b_major(is_k_major(product.b) ? Major::kK : Major::kRows),
        job(product, slices, tile),
        scales(split) {}

  Major a_major;
  Major b_major;
  Job job;
  SplitScales scales;
};

/// Adds the product of a warp's rows of two tiles to its sums.
template <Major kA, Major kB, class Sums, class TileA, class TileB>
__device__ __forceinline__ void add_tiles(Sums& sums,
                                          const FragmentReader<TileA, Side::kA>& a_reader,
                                          const TileA& a_tile,
                                          const FragmentReader<TileB, Side::kB>& b_reader,
                                          const TileB& b_tile) {
  using T = typename TileA::Element;
#pragma unroll
  for (int step = 0; step < TileA::kDepth / Fragment<T>::kDepth; ++step) {
    Fragment<T> b[Sums::kPairs / 2];
#pragma unroll
    for (int j = 0; j < Sums::kPairs / 2; ++j) b[j] = b_reader.template read<kB>(b_tile, j, step);
#pragma unroll
    for (int i = 0; i < Sums::kRows / 2; ++i) {
      const Fragment<T> a = a_reader.template read<kA>(a_tile, i, step);
#pragma unroll
      for (int j = 0; j < Sums::kPairs; ++j) multiply_add(sums.blocks[i][j], a, b[j / 2], j % 2);
    }
  }
}

template <class T, int kTileN = 128>
class WarpProduct {
  static constexpr int kWarpsDown = 256 / kTileN;
  static constexpr int kBlocksDown = 8 / kWarpsDown;

 public:
  using Element = T;

  __device__ WarpProduct(Major a_major, Major b_major, int warp)
      : corner_{warp % kWarpsDown * 16 * kBlocksDown, warp / kWarpsDown * 32},
        a_(a_major, corner_.row),
        b_(b_major, corner_.col) {}

  template <Major kA, Major kB>
  __device__ __forceinline__ void add(const Stage<T, kTileN>& stage) {
    add_tiles<kA, kB>(sums_, a_, stage.a, b_, stage.b);
  }

  __device__ __forceinline__ void store(const TensorJob& work, const WorkItem& item) {
    with_output_type<T>(
        work.job, [&]<class Out>(Out) { store_sums<Out>(sums_, work.job.product, item, corner_); });
  }

 protected:
  using Sums = WarpSums<Accumulator<T>, kBlocksDown, 4>;

  WarpCorner corner_;
  FragmentReader<device::OperandTile<T, 128>, Side::kA> a_;
  FragmentReader<device::OperandTile<T, kTileN>, Side::kB> b_;
  Sums sums_{};
};

/// Tensor cores round toward zero, so they sum high x high over one stage only, and ordinary
/// additions carry that on. The corrections are too small for their rounding to matter.
class SplitWarpProduct : public WarpProduct<__half> {
 public:
  using WarpProduct::WarpProduct;

  /// Split operands are always `Major::kK`.
  template <Major, Major>
  __device__ __forceinline__ void add(const Stage<__half, 128>& stage) {
    constexpr int kLow = 2;  // The first step of the low parts.
    Fragment<__half> b[2][2 * kLow];
#pragma unroll
    for (int index = 0; index < 8; ++index) {
      b[index / 4][index % 4] = b_.read<Major::kK>(stage.b, index / 4, index % 4);
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      float recent[4][4] = {};
#pragma unroll
      for (int step = 0; step < kLow; ++step) {
        const Fragment<__half> high = a_.read<Major::kK>(stage.a, i, step);
        const Fragment<__half> low = a_.read<Major::kK>(stage.a, i, kLow + step);
#pragma unroll
        for (int j = 0; j < 4; ++j) {
          multiply_add(corrections_.blocks[i][j], high, b[j / 2][kLow + step], j % 2);
          multiply_add(recent[j], high, b[j / 2][step], j % 2);
          multiply_add(corrections_.blocks[i][j], low, b[j / 2][step], j % 2);
        }
      }
#pragma unroll
      for (int index = 0; index < 16; ++index) {
        sums_.blocks[i][index / 4][index % 4] += recent[index / 4][index % 4];
      }
    }
  }

  __device__ __forceinline__ void store(const TensorJob& work, const WorkItem& item) {
    store_split_sums(sums_, corrections_, work.job.product, work.scales, item, corner_);
  }

 private:
  Sums corrections_{};
};

}  // namespace smemkit::gemm
