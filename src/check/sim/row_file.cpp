#include "check/sim/row_file.hpp"

namespace smemkit::sim {

void RowFile::grow(size_t rows) {
  if (rows <= values_.size()) return;
  values_.resize(rows);
  undefined_lanes_.resize(rows);
  if (!undefined_bits_.empty()) undefined_bits_.resize(rows);
}

void RowFile::set_undefined(size_t row, uint32_t lane, const Undefined& undefined) {
  if (undefined.bits == 0) return define(row, lane_bit(lane));
  if (undefined_bits_.empty()) undefined_bits_.resize(values_.size());
  if (origins_.size() <= row) origins_.resize(row + 1);
  if (undefined_lanes_[row] == 0) ++undefined_rows_;
  undefined_lanes_[row] |= lane_bit(lane);
  undefined_bits_[row][lane] = undefined.bits;
  origins_[row][lane] = undefined.origin;
}

void RowFile::forget(size_t row, LaneMask lanes) {
  fill(undefined_bits_[row], 0, lanes);
  undefined_lanes_[row] &= ~lanes;
  if (undefined_lanes_[row] == 0) --undefined_rows_;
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
