#pragma once

#include <cstdint>
#include <string>

#include "smemkit/device/divisor.hpp"
#include "smemkit/device/matrix_view.hpp"
#include "smemkit/error.hpp"

namespace smemkit::device {

/// Global memory moves in sectors. An asynchronous copy whose lanes split sectors, in global or in
/// shared memory, fetches them twice: on an H100 that costs a tenth of the bandwidth.
inline constexpr int kSectorBytes = 32;

/// The chunks in the sectors that a row may touch. `ragged`: it may start within a sector.
constexpr int chunks_covering(int row_bytes, int chunk_bytes, bool ragged) {
  const int reach = row_bytes + (ragged ? kSectorBytes - chunk_bytes : 0);
  return (reach + kSectorBytes - 1) / kSectorBytes * kSectorBytes / chunk_bytes;
}

/// The part of a matrix that a tile holds.
struct TileBounds {
  int64_t first_row;
  int64_t first_col;
  int rows;
  int cols;
};

/// How the tiles of one matrix pass through shared memory. The host makes it, for a kernel's
/// `StagedTile`s.
///
/// A tile lies there at the same address modulo 32 as in global memory, row after row. So it moves
/// in 16-byte chunks whatever the matrix's alignment, and kernels index it with one multiplication.
struct Staging {
  Staging() = default;

  /// For tiles of up to `most_rows` x `most_cols`. Throws unless those are from 1 to a mebibyte.
  template <class T>
  Staging(const MatrixView<T>& matrix, int most_rows, int most_cols)
      : Staging(matrix.data, sizeof(T), matrix.rows, matrix.cols, matrix.row_stride,
                checked_rows(most_rows, most_cols, sizeof(T)), most_cols) {
    static_assert(alignof(T) == sizeof(T) || (sizeof(T) != 2 && sizeof(T) != 4 && sizeof(T) != 8),
                  "an element of 2, 4 or 8 bytes moves as one word, and must be aligned as one");
  }

  /// The same, unchecked, for a type that is chosen at run time. Tiles start at multiples of
  /// `col_step`.
  Staging(const void* first, int bytes_per_element, int64_t row_count, int64_t col_count,
          int64_t row_stride, int most_rows, int most_cols, int col_step = 1)
      : data(static_cast<char*>(const_cast<void*>(first))),
        rows(row_count),
        cols(col_count),
        pitch_bytes(row_stride * bytes_per_element),
        element_bytes(bytes_per_element),
        tile_rows(most_rows),
        tile_cols(most_cols),
        is_flat(most_cols == cols && row_stride == cols) {
    const int width_bytes = most_cols * element_bytes;
    const uint64_t starts = reinterpret_cast<uintptr_t>(data) | pitch_bytes | width_bytes |
                            int64_t{col_step} * element_bytes;
    chunks_per_row =
        SmallDivisor(is_flat ? chunks_covering(most_rows * width_bytes, 16, true)
                             : chunks_covering(width_bytes, 16, starts % kSectorBytes != 0));
    set_shared_pitch(width_bytes +
                     static_cast<int>((pitch_bytes - width_bytes) & (kSectorBytes - 1)));
  }

  /// Also sets `shared_bytes`. A pitch must equal `pitch_bytes` modulo 32 for chunks to move.
  void set_shared_pitch(int bytes) {
    shared_pitch_bytes = bytes;
    shared_bytes = (tile_rows * bytes + kSectorBytes + 127) / 128 * 128;
  }

  /// The tile at `corner`, which is inside the matrix, less what would stick out.
  [[nodiscard]] SMEMKIT_HOST_DEVICE TileBounds tile_at(Corner corner) const {
    const auto clipped = [](int most, int64_t left) {
      return left < most ? static_cast<int>(left) : most;
    };
    return {corner.row, corner.col, clipped(tile_rows, rows - corner.row),
            clipped(tile_cols.value(), cols - corner.col)};
  }

  char* data = nullptr;
  int64_t rows = 0;
  int64_t cols = 0;
  int64_t pitch_bytes = 0;
  int element_bytes = 0;
  int shared_pitch_bytes = 0;
  int shared_bytes = 0;  ///< What one tile needs; a multiple of 128.
  int tile_rows = 0;
  SmallDivisor tile_cols;
  SmallDivisor chunks_per_row;
  bool is_flat = false;  ///< A tile of whole rows is one run.

 private:
  static int checked_rows(int most_rows, int most_cols, int64_t bytes_per_element) {
    if (most_rows < 1 || most_cols < 1 ||
        int64_t{most_rows} * most_cols > (1 << 20) / bytes_per_element) {
      throw Error(Error::Kind::kInvalidArgument, "Staging: a tile is " + std::to_string(most_rows) +
                                                     " x " + std::to_string(most_cols) +
                                                     "; expected from one element to 2^20 bytes");
    }
    return most_rows;
  }
};

}  // namespace smemkit::device
