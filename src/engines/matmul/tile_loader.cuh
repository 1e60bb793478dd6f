#pragma once

#include "engines/matmul/work_item.cuh"
#include "smemkit/device/async_copy.cuh"
#include "smemkit/device/operand_tile.cuh"

namespace smemkit::gemm {

/// Starts the copies of an operand's tiles, one step after another, by a warp or a block. The
/// operand's lines are aligned to 16 bytes. Unlike `load_tile_async`, this keeps its addresses from
/// step to step.
template <class Tile, int kThreads>
class TileLoader {
  using T = typename Tile::Element;
  using Major = device::Major;
  static constexpr int kRows = Tile::kRows;
  static constexpr int kDepth = Tile::kDepth;
  static constexpr int kUnit = 16 / sizeof(T);
  static constexpr int kLineUnits = kDepth / kUnit;
  static constexpr int kPassLines = kThreads / kLineUnits;

 public:
  __device__ TileLoader(const Matrices& operand, Major major, int64_t offset, int64_t rows,
                        int64_t first_row, int64_t first_k)
      : major_(major),
        stride_(major == Major::kK ? operand.row_stride : operand.col_stride),
        corner_(static_cast<const T*>(operand.data) + offset + first_row * operand.row_stride +
                first_k * operand.col_stride),
        rows_(at_most(rows - first_row, kRows)) {}

  /// `depth` is what remains of k.
  __device__ __forceinline__ void start(Tile& tile, int depth) {
    const unsigned line = threadIdx.x % kThreads / kLineUnits;
    const unsigned along = threadIdx.x % kLineUnits * kUnit;
    const auto offset = [&](unsigned at) {
      return major_ == Major::kK ? at * stride_ : at % kDepth * stride_ + at / kDepth * kDepth;
    };
    const T* from = corner_ + offset(line) + along;
    T* to = &tile.lines(line, along);
    if (rows_ == kRows && depth >= kDepth) {
#pragma unroll
      for (int first = 0; first < kRows; first += kPassLines) {
        device::copy_async<16>(to + first * kDepth, from + offset(first));
      }
    } else {
#pragma unroll 1
      for (int first = 0; first < kRows; first += kPassLines) {
        const int at = first + line;
        const bool exists = major_ == Major::kK ? at < rows_ : at % kDepth < depth;
        const int length = major_ == Major::kK ? depth : rows_ - at / kDepth * kDepth;
        copy_clipped(to + first * kDepth, from + offset(first),
                     exists ? length - static_cast<int>(along) : 0);
      }
    }
    corner_ += major_ == Major::kK ? kDepth : kDepth * stride_;
  }

 private:
  /// Copies a unit's first `count` elements, and zeros the rest.
  __device__ static void copy_clipped(T* to, const T* from, int count) {
    if (count >= kUnit) return device::copy_async<16>(to, from);
    Chunk<T, kUnit> unit;
#pragma unroll
    for (int v = 0; v < kUnit; ++v) unit.values[v] = v < count ? from[v] : T{};
    *reinterpret_cast<Chunk<T, kUnit>*>(to) = unit;
  }

  Major major_;
  int64_t stride_;
  const T* corner_;
  int rows_;
};

}  // namespace smemkit::gemm
