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
  const int width_bytes = tile_cols * element_bytes;

  StagedMatrix matrix{};
  matrix.data = static_cast<char*>(const_cast<void*>(data));
  matrix.element_bytes = element_bytes;
  matrix.cols = size_of(cols);
  matrix.tile_cols = SmallDivisor(tile_cols);
  matrix.shared_pitch_bytes = width_bytes;
  matrix.pitch_bytes =
      (row_axes.empty() ? matrix.cols : row_axes.back().strides[0]) * element_bytes;

  const bool even_rows =
      row_axes.size() <= 1 &&
      (col_axes.empty() || (col_axes.size() == 1 && col_axes[0].strides[0] == 1));
  if (even_rows && tile_cols == matrix.cols && matrix.pitch_bytes == width_bytes) {
    matrix.kind = StagedMatrix::Kind::kFlat;
    matrix.chunks_per_row = SmallDivisor(chunks_covering(tile_rows * width_bytes, 16, true));
  } else if (even_rows && width_bytes >= kSectorBytes) {
    matrix.kind = StagedMatrix::Kind::kRows;
    matrix.shared_pitch_bytes =
        static_cast<int>(congruent_from(width_bytes, matrix.pitch_bytes, kSectorBytes));
    const uint64_t starts = reinterpret_cast<uintptr_t>(data) | matrix.pitch_bytes | width_bytes;
    matrix.chunks_per_row =
        SmallDivisor(chunks_covering(width_bytes, 16, starts % kSectorBytes != 0));
  } else {
    matrix.kind = StagedMatrix::Kind::kScattered;
    matrix.even_rows = Divisor(row_axes.empty() ? 1 : row_axes.back().extent);
    matrix.row_offset_bytes = Indexer<1>(row_axes, 0, element_bytes);
    matrix.col_offset_bytes = Indexer<1>(col_axes, 0, element_bytes);
  }
  matrix.shared_bytes = round_up(tile_rows * matrix.shared_pitch_bytes + kSectorBytes, 128);
  return matrix;
}

int strip_width(int64_t cols, int widest, int element_bytes) {
  if (cols <= widest) return static_cast<int>(cols);
  const int64_t even = ceil_div(cols, ceil_div(cols, widest));
  return static_cast<int>(std::min<int64_t>(round_up(even, kSectorBytes / element_bytes), widest));
}

}  // namespace smemkit
