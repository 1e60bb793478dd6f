#include <algorithm>

#include "engines/common/arithmetic.hpp"
#include "engines/common/grid.hpp"
#include "engines/common/indexer.hpp"
#include "engines/permute/word_copy.hpp"
#include "smemkit/device/launch.cuh"
#include "smemkit/device/tile_io.cuh"

namespace smemkit {
namespace {

using device::MatrixView;

constexpr int kThreads = 256;

/// From a block's number to its matrix's offsets in the output and the input, then its tile's
/// corner.
struct TileOrder {
  Indexer<2> offsets;
  Indexer<2> corner;
};

template <class T, int kRows, int kCols>
__global__ void __launch_bounds__(kThreads)
    transpose_kernel(MatrixView<T> out, MatrixView<const T> in,
                     const __grid_constant__ TileOrder order) {
  // A thread gathers 16 bytes from neighbouring rows, so those rows share one arrangement.
  __shared__ device::Tile<T, kRows, kCols, device::Swizzled<16, 16 / sizeof(T)>> tile;
  const auto [out_offset, in_offset] = order.offsets(blockIdx.x).of;
  const auto [row, col] = order.corner(blockIdx.x).of;
  out.data += out_offset;
  in.data += in_offset;
  device::load_tile<kThreads>(tile, in, {row, col});
  __syncthreads();
  device::store_tile<kThreads>(out, tile.transposed(), {col, row});
}

template <class T, int kRows, int kCols>
bool try_tiles(const WordCopy& copy, const Axis& rows, const Axis& cols, Axes batch,
               Stream stream) {
  const int64_t row_tiles = ceil_div(rows.extent, kRows);
  const int64_t col_tiles = ceil_div(cols.extent, kCols);
  const bool fills = 4 * rows.extent * cols.extent >= 3 * row_tiles * kRows * col_tiles * kCols;
  if (!fills) return false;

  const int64_t matrices = size_of(batch);
  // Neighbours in the output run together, which suits memory better than neighbours in the input.
  const Axes corners{{matrices}, {col_tiles, {0, kCols}}, {row_tiles, {kRows, 0}}};
  batch.push_back({row_tiles * col_tiles});
  device::launch(
      transpose_kernel<T, kRows, kCols>, {grid_of(size_of(batch)), kThreads, 0, stream.handle},
      {reinterpret_cast<T*>(copy.out), cols.extent, rows.extent, cols.strides[WordCopy::kOut]},
      {reinterpret_cast<const T*>(copy.in), rows.extent, cols.extent, rows.strides[WordCopy::kIn]},
      {Indexer<2>(batch), Indexer<2>(corners)});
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
  switch (copy.word_bytes) {
    case 1:
      return either(try_tiles<uint8_t, 128, 256>, try_tiles<uint8_t, 128, 128>);
    case 2:
      return either(try_tiles<uint16_t, 128, 128>, try_tiles<uint16_t, 64, 128>);
    case 4:
      return either(try_tiles<uint32_t, 64, 64>);
    case 8:
      return either(try_tiles<uint2, 32, 32>);
    default:
      return either(try_tiles<uint4, 32, 32>);
  }
}

}  // namespace smemkit
