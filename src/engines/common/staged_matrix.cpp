#include "engines/common/staged_matrix.hpp"

#include <algorithm>

#include "engines/common/sector.hpp"

namespace smemkit {
namespace {

Axes of_one_array(Axes axes, int array) {
  for (Axis& axis : axes) axis = {axis.extent, {axis.strides[array]}};
  return merged(axes);
}

}  // namespace

bool StagedMatrix::lies_like(const StagedMatrix& other) const {
  return kind != Kind::kScattered && other.kind != Kind::kScattered &&
         element_bytes == other.element_bytes && shared_pitch_bytes == other.shared_pitch_bytes &&
         (reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>(other.data)) %
                 kSectorBytes ==
             0;
}

StagedMatrix stage_matrix(const void* data, int element_bytes, const Axes& rows, const Axes& cols,
                          int array, int tile_rows, int tile_cols) {
  const Axes row_axes = of_one_array(rows, array);
  const Axes col_axes = of_one_array(cols, array);
  const int64_t width = size_of(cols);
  const int64_t row_stride = row_axes.empty() ? width : row_axes.back().strides[0];
  StagedMatrix matrix{
      {data, element_bytes, size_of(rows), width, row_stride, tile_rows, tile_cols, tile_cols}};

  const bool even_rows =
      row_axes.size() <= 1 &&
      (col_axes.empty() || (col_axes.size() == 1 && col_axes[0].strides[0] == 1));
  const int width_bytes = tile_cols * element_bytes;
  if (even_rows && (matrix.is_flat || width_bytes >= kSectorBytes)) {
    matrix.kind = matrix.is_flat ? StagedMatrix::Kind::kFlat : StagedMatrix::Kind::kRows;
    return matrix;
  }
  matrix.kind = StagedMatrix::Kind::kScattered;
  matrix.set_shared_pitch(width_bytes);
  matrix.even_rows = Divisor(row_axes.empty() ? 1 : row_axes.back().extent);
  matrix.row_offset_bytes = Indexer<1>(row_axes, 0, element_bytes);
  matrix.col_offset_bytes = Indexer<1>(col_axes, 0, element_bytes);
  return matrix;
}

int strip_width(int64_t cols, int widest, int element_bytes) {
  if (cols <= widest) return static_cast<int>(cols);
  const int64_t even = ceil_div(cols, ceil_div(cols, widest));
  return static_cast<int>(std::min<int64_t>(round_up(even, kSectorBytes / element_bytes), widest));
}

}  // namespace smemkit
