#pragma once

#include <cstdint>

#include "engines/common/axes.hpp"
#include "engines/common/indexer.hpp"
#include "smemkit/device/staging.hpp"

namespace smemkit {

/// Any array seen as a matrix, whose tiles pass through shared memory. It adds to a Staging the
/// views whose rows are not runs; for those, `pitch_bytes` is along the rows' fastest axis.
struct StagedMatrix : device::Staging {
  enum class Kind {
    kFlat,       ///< A tile is one run.
    kRows,       ///< Each row of a tile is one, and rows are evenly spaced.
    kScattered,  ///< Any other view: element by element.
  };

  Kind kind;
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
