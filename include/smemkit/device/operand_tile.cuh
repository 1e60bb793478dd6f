#pragma once

#include <cuda_runtime.h>

#include "smemkit/device/tile.cuh"

namespace smemkit::device {

/// Which way the adjacent elements of a matmul operand run: along the summed axis k, or across
/// the operand's rows (m for the left operand, n for the right).
enum class Major { kK, kRows };

/// `kRowCount` rows of a matmul operand, each one line deep in k, in the layout that `ldmatrix` and
/// `wgmma` read without bank conflicts: lines whose 16-byte units are swizzled. With `Major::kK` a
/// line is a row. With `Major::kRows` the rows come in squares of `kDepth`, and a line holds one k
/// of a square. Tensor-map copies need lines of 128 bytes, and a tile declared `alignas(1024)`.
template <class T, int kRowCount, int kLineBytes = 128>
struct OperandTile {
  using Element = T;
  static constexpr int kRows = kRowCount;
  static constexpr int kDepth = kLineBytes / sizeof(T);
  using Lines = Tile<T, kRows, kDepth, Swizzled<16>>;
  static_assert(kRows % kDepth == 0);

  Lines lines;

  /// Where an element is in `lines.elements`. Offsets combine by XOR: that of (r ^ s, k ^ l) is
  /// the XOR of those of (r, k) and (s, l).
  __host__ __device__ static constexpr int offset(Major major, unsigned row, unsigned k) {
    return major == Major::kK ? Lines::Map::offset(row, k)
                              : Lines::Map::offset(row / kDepth * kDepth + k, row % kDepth);
  }
};

}  // namespace smemkit::device
