#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <type_traits>

#include "engines/matmul/job.hpp"

// What every matmul kernel does first and last: find its share of the job, and store its sums.
namespace smemkit::gemm {

template <class T>
using Accumulator = std::conditional_t<std::is_same_v<T, double>, double, float>;

/// Adjacent elements that move in one access.
template <class T, int kCount>
struct alignas(sizeof(T) * kCount) Chunk {
  T values[kCount];
};

/// One slice of one tile of one product.
struct WorkItem {
  int64_t row;
  int64_t col;
  int64_t k_begin;
  int64_t depth;
  uint32_t batch;
  // Where the item's matrices start, in elements.
  int64_t a_offset;
  int64_t b_offset;
  int64_t out_offset;
};

/// Items go down bands of 2048 rows, so that those which run together share operands in L2.
template <int kTileM, int kTileN>
__device__ __forceinline__ WorkItem work_item(const Job& job, uint32_t index) {
  constexpr uint32_t kBandTiles = 2048 / kTileM;
  const auto tiles_m = static_cast<uint32_t>(job.tiles_m);
  const auto tiles_n = static_cast<uint32_t>(job.tiles_n);
  WorkItem item{.depth = job.product.k};
  if (tiles_m * tiles_n > 1) {
    const uint32_t tile = index % (tiles_m * tiles_n);
    index /= tiles_m * tiles_n;
    const uint32_t band_top = tile / tiles_n / kBandTiles * kBandTiles;
    const uint32_t band_tiles = min(kBandTiles, tiles_m - band_top);
    const uint32_t in_band = tile - band_top * tiles_n;
    item.row = int64_t{band_top + in_band % band_tiles} * kTileM;
    item.col = int64_t{in_band / band_tiles} * kTileN;
  }
  const Slices& slices = job.slices;
  if (slices.count > 1) {
    const uint32_t slice = index % slices.count;
    index /= slices.count;
    item.k_begin = slice * slices.depth;
    item.depth = min(slices.depth, job.product.k - item.k_begin);
    item.out_offset = slice * slices.stride;
  }
  item.batch = index;
  if (index > 0) {
    const auto offsets = job.batch(index);
    item.a_offset = offsets.of[0];
    item.b_offset = offsets.of[1];
    item.out_offset += offsets.of[2];
  }
  return item;
}

/// `count` as an int, where only values up to `limit` matter.
__device__ __forceinline__ int at_most(int64_t count, int limit) {
  return static_cast<int>(max(min(count, int64_t{limit}), int64_t{0}));
}

/// The output from one element on, for a thread to store chunks of `kChunk` columns to.
template <class Out, int kChunk>
class OutputCorner {
 public:
  /// If `is_transposed`, the product's rows are this object's columns.
  __device__ OutputCorner(const Product& product, int64_t offset, int64_t row, int64_t col,
                          bool is_transposed = false)
      : row_stride_(is_transposed ? product.out.col_stride : product.out.row_stride),
        col_stride_(is_transposed ? product.out.row_stride : product.out.col_stride),
        corner_(static_cast<Out*>(product.out.data) + offset + row * row_stride_ +
                col * col_stride_),
        rows_(at_most((is_transposed ? product.n : product.m) - row, kFar)),
        cols_(at_most((is_transposed ? product.m : product.n) - col, kFar)),
        has_whole_chunks_(col_stride_ == 1 && row_stride_ % kChunk == 0 && cols_ % kChunk == 0 &&
                          reinterpret_cast<uintptr_t>(corner_) % sizeof(Chunk<Out, kChunk>) == 0) {}

  /// Stores `sums(i, j, v)` at row `first_row + i x kRowStep` and column `j x kColStep + v`,
  /// clipped at the edge.
  template <int kRows, int kRowStep, int kChunks, int kColStep, class Sums>
  __device__ __forceinline__ void store(int first_row, Sums sums) const {
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      const int row = first_row + i * kRowStep;
      if (row >= rows_) break;
      Out* line = corner_ + row * row_stride_;
#pragma unroll
      for (int j = 0; j < kChunks; ++j) {
        Chunk<Out, kChunk> chunk;
#pragma unroll
        for (int v = 0; v < kChunk; ++v) chunk.values[v] = static_cast<Out>(sums(i, j, v));
        if (has_whole_chunks_) {
          if (j * kColStep < cols_)
            *reinterpret_cast<Chunk<Out, kChunk>*>(line + j * kColStep) = chunk;
        } else {
#pragma unroll
          for (int v = 0; v < kChunk; ++v) {
            if (j * kColStep + v < cols_) line[(j * kColStep + v) * col_stride_] = chunk.values[v];
          }
        }
      }
    }
  }

 private:
  static constexpr int kFar = 1024;  // Beyond any tile.

  int64_t row_stride_;
  int64_t col_stride_;
  Out* corner_;
  int rows_;
  int cols_;
  bool has_whole_chunks_;
};

/// Calls `visitor` with a value of the type that the elements of `dtype` have in a kernel.
template <class Visitor>
void visit_element(DType dtype, Visitor visitor) {
  if (dtype == DType::kFloat16) return visitor(__half{});
  if (dtype == DType::kBFloat16) return visitor(__nv_bfloat16{});
  if (dtype == DType::kFloat32) return visitor(float{});
  return visitor(double{});
}

/// Calls `store` with the type that the job's output holds: `T`, or partial sums.
template <class T, class Store>
__device__ __forceinline__ void with_output_type(const Job& job, Store store) {
  if (!std::is_same_v<T, Accumulator<T>> && job.slices.count > 1) {
    store(Accumulator<T>{});
  } else {
    store(T{});
  }
}

}  // namespace smemkit::gemm
