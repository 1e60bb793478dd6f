#pragma once

#include <cstdint>

#include "engines/common/axes.hpp"
#include "engines/common/indexer.hpp"

namespace smemkit {

/// An array seen as a matrix, whose tiles pass through shared memory as raw bytes.
///
/// A tile lies there at the same address modulo 32 as in global memory, row after row. So it moves
/// in 16-byte chunks whatever the array's alignment, and kernels index it with one multiplication.
struct StagedMatrix {
  enum class Kind {
    kFlat,       ///< A tile is one contiguous run.
    kRows,       ///< Each row of a tile is one, and rows are evenly spaced.
    kScattered,  ///< Any other view: element by element.
  };

  char* data;
  Kind kind;
  int element_bytes;
  int64_t cols;
  int64_t pitch_bytes;  ///< Between rows along their fastest axis.
  int shared_pitch_bytes;
  int shared_bytes;  ///< What one tile needs.
  SmallDivisor chunks_per_row;
  SmallDivisor tile_cols;
  // For a scattered matrix.
  Divisor even_rows;  ///< The extent of the rows' fastest axis.
  Indexer<1> row_offset_bytes;
  Indexer<1> col_offset_bytes;

  /// Whether each tile of `other` has the same layout in shared memory.
  [[nodiscard]] bool lies_like(const StagedMatrix& other) const;
};

/// Sees `data` as a matrix over the axes `rows` and `cols`, by the strides of their array `array`.
StagedMatrix stage_matrix(const void* data, int element_bytes, const Axes& rows, const Axes& cols,
                          int array, int tile_rows, int tile_cols);

/// The width of the fewest equal strips of at most `widest` columns, in whole 32-byte sectors.
int strip_width(int64_t cols, int widest, int element_bytes);

}  // namespace smemkit
