#pragma once

#include <cuda_runtime.h>

#include "smemkit/device/tile.cuh"

namespace smemkit::device {

/// Which way the adjacent elements of a matmul operand run: along the summed axis k, or across
/// the operand's rows (m for the left operand, n for the right).
enum class Major { kK, kRows };

/// `kRowCount` rows of a matmul operand, each 128 bytes deep in k, in the layout that tensor-map
/// copies write and that `wgmma` and `ldmatrix` read without bank conflicts: 128-byte lines whose
/// 16-byte units are swizzled. With `Major::kK` a line is a row. With `Major::kRows` the rows come
/// in squares of `kDepth`, and a line holds one k of a square. For tensor-map copies and `wgmma`,
/// declare the tile `alignas(1024)`.
template <class T, int kRowCount>
struct OperandTile {
  using Element = T;
  static constexpr int kRows = kRowCount;
  static constexpr int kDepth = 128 / sizeof(T);
  using Lines = Tile<T, kRows, kDepth, Swizzled<16>>;
  static_assert(kRows % kDepth == 0);

  Lines lines;

  /// Where an element is in `lines.elements`. Offsets combine by XOR: that of (r ^ s, k ^ l) is
  /// the XOR of those of (r, k) and (s, l).
  __host__ __device__ static constexpr int offset(Major major, unsigned row, unsigned k) {
    return major == Major::kK ? Lines::Map::offset(row, k)
                              : Lines::Map::offset(row / kDepth * kDepth + k, row % kDepth);
  }

  /// A `Major::kRows` tile as `load_tile` fills it: indexed (k, row), like its global memory.
  struct Across {
    using Element = T;
    static constexpr int kRows = kDepth;
    static constexpr int kCols = kRowCount;
    static constexpr bool kWide = true;

    Lines& lines;

    __host__ __device__ T& operator()(int k, int row) const {
      return lines.elements[offset(Major::kRows, row, k)];
    }
  };

  __host__ __device__ Across across() { return {lines}; }
};

}  // namespace smemkit::device
