#include "check/sim/row_file.hpp"

namespace smemkit::sim {

void RowFile::grow(size_t rows) {
  if (rows <= values_.size()) return;
  values_.resize(rows);
  undefined_lanes_.resize(rows);
  cleared_lanes_.resize(rows);
  if (!undefined_bits_.empty()) undefined_bits_.resize(rows);
}

void RowFile::mark(size_t row, LaneMask lanes) {
  if (undefined_bits_.empty()) undefined_bits_.resize(values_.size());
  if (undefined_lanes_[row] == 0) ++rows_per_filter_bit_[row % kRowFilterBits];
  undefined_rows_ |= filter_of(row);
  undefined_lanes_[row] |= lanes;
}

void RowFile::forget(size_t row, LaneMask lanes) {
  fill(undefined_bits_[row], 0, lanes);
  undefined_lanes_[row] &= ~lanes;
  if (undefined_lanes_[row] == 0 && --rows_per_filter_bit_[row % kRowFilterBits] == 0)
    undefined_rows_ &= ~filter_of(row);
}

void RowFile::set_undefined(size_t row, uint32_t lane, const Undefined& undefined) {
  if (undefined.bits == 0) return define(row, lane_bit(lane));
  mark(row, lane_bit(lane));
  if (origins_.size() <= row) origins_.resize(row + 1);
  cleared_lanes_[row] &= ~lane_bit(lane);
  undefined_bits_[row][lane] = undefined.bits;
  origins_[row][lane] = undefined.origin;
}

void RowFile::clear(size_t row, LaneMask lanes) {
  mark(row, lanes);
  cleared_lanes_[row] |= lanes;
  fill(values_[row], 0, lanes);
  fill(undefined_bits_[row], ~0U, lanes);
}

void RowFile::define_all() {
  for (size_t row = 0; has_undefined(); ++row) define(row, kAllLanes);
}

void RowFile::copy_undefined(size_t row, const RowFile& from, size_t from_row, LaneMask lanes) {
  const LaneMask spoiled = from.undefined_lanes(from_row) & lanes;
  define(row, lanes & ~spoiled);
  for (const uint32_t lane : Each(spoiled))
    set_undefined(row, lane, from.undefined(from_row, lane));
}

}  // namespace smemkit::sim
