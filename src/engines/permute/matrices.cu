#include <algorithm>

#include "engines/common/arena_launch.cuh"
#include "engines/common/arithmetic.hpp"
#include "engines/common/grid.hpp"
#include "engines/common/indexer.hpp"
#include "engines/permute/word_copy.hpp"
#include "smemkit/device/tile_io.cuh"

namespace smemkit {
namespace {

using device::MatrixView;

constexpr int kThreads = 256;

/// Neighbours in the output run together, which suits memory better than neighbours in the input.
struct TileOrder {
  Divisor row_tiles;
  Divisor col_tiles;
  Indexer<2> offsets;  ///< From a matrix's number, in the output and the input.
};

template <class T, int kRows, int kCols>
__global__ void __launch_bounds__(kThreads)
    transpose_kernel(MatrixView<T> out, MatrixView<const T> in,
                     const __grid_constant__ TileOrder order) {
  // A thread gathers 16 bytes from neighbouring rows, so those rows share one arrangement.
  __shared__ device::Tile<T, kRows, kCols, device::Swizzled<16, 16 / sizeof(T)>> tile;
  const int64_t column = order.row_tiles.divide(blockIdx.x);
  const int64_t row = order.row_tiles.remainder(blockIdx.x) * kRows;
  const int64_t col = order.col_tiles.remainder(column) * kCols;
  if (const int64_t matrix = order.col_tiles.divide(column); matrix > 0) {
    const auto [out_offset, in_offset] = order.offsets(matrix).of;
    out.data += out_offset;
    in.data += in_offset;
  }
  device::load_tile<kThreads>(tile, in, {row, col});
  __syncthreads();
  device::store_tile<kThreads>(out, tile.transposed(), {col, row});
}

template <class T, int kRows, int kCols>
bool try_tiles(const WordCopy& copy, const Axis& rows, const Axis& cols, const Axes& batch,
               Stream stream) {
  const int64_t row_tiles = ceil_div(rows.extent, kRows);
  const int64_t col_tiles = ceil_div(cols.extent, kCols);
  const bool fills = 4 * rows.extent * cols.extent >= 3 * row_tiles * kRows * col_tiles * kCols;
  if (!fills) return false;

  const unsigned grid = grid_of(size_of(batch) * row_tiles * col_tiles);
  launch_with_arena(
      transpose_kernel<T, kRows, kCols>, {grid, kThreads, 0, stream.handle},
      {reinterpret_cast<T*>(copy.out), cols.extent, rows.extent, cols.strides[WordCopy::kOut]},
      {reinterpret_cast<const T*>(copy.in), rows.extent, cols.extent, rows.strides[WordCopy::kIn]},
      {Divisor(row_tiles), Divisor(col_tiles), Indexer<2>(batch)});
  return true;
}

}  // namespace

bool try_transpose_matrices(const WordCopy& copy, Stream stream) {
  const int row_axis = copy.unit_axis(WordCopy::kOut);
  const int col_axis = copy.unit_axis(WordCopy::kIn);
  if (row_axis < 0 || col_axis < 0 || row_axis == col_axis) return false;
  const Axis rows = copy.axes[row_axis];
  const Axis cols = copy.axes[col_axis];
  Axes batch;
  uint64_t words =
      rows.extent | cols.extent | rows.strides[WordCopy::kIn] | cols.strides[WordCopy::kOut];
  for (int axis = 0; axis < static_cast<int>(copy.axes.size()); ++axis) {
    if (axis == row_axis || axis == col_axis) continue;
    batch.push_back(copy.axes[axis]);
    words |= batch.back().strides[0] | batch.back().strides[1];
  }
  const uint64_t bytes = words * copy.word_bytes | reinterpret_cast<uintptr_t>(copy.in) |
                         reinterpret_cast<uintptr_t>(copy.out);
  if (bytes % 16 != 0) return false;

  // Rows of 256 bytes on both sides are best on the H100; the second tiles suit smaller matrices.
  const auto either = [&](auto... tries) {
    return (tries(copy, rows, cols, batch, stream) || ...);
  };
  // Large tiles would leave most SMs without one.
  const bool is_small = size_of(copy.axes) * copy.word_bytes <= 1 << 20;
  switch (copy.word_bytes) {
    case 1:
      return (is_small && either(try_tiles<uint8_t, 64, 128>)) ||
             either(try_tiles<uint8_t, 128, 256>, try_tiles<uint8_t, 128, 128>);
    case 2:
      return (is_small && either(try_tiles<uint16_t, 32, 64>)) ||
             either(try_tiles<uint16_t, 128, 128>, try_tiles<uint16_t, 64, 128>);
    case 4:
      return (is_small && either(try_tiles<uint32_t, 32, 32>)) ||
             either(try_tiles<uint32_t, 64, 64>);
    case 8:
      return either(try_tiles<uint2, 32, 32>);
    default:
      return either(try_tiles<uint4, 32, 32>);
  }
}

}  // namespace smemkit
