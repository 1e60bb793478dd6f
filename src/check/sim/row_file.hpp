// A warp's registers or local memory, with a record of which bits are undefined and why.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "check/sim/lanes.hpp"
#include "check/sim/origin.hpp"

namespace smemkit::sim {

class RowFile {
 public:
  // `never_written` is the cause of the rows that `clear` leaves.
  explicit RowFile(Origin::Cause never_written) : never_written_(never_written) {}

  // Invalidates pointers to rows.
  void grow(size_t rows);

  Row* values() { return values_.data(); }
  const std::vector<Row>& rows() const { return values_; }

  bool has_undefined() const { return undefined_rows_ != 0; }
  RowFilter undefined_rows() const { return undefined_rows_; }
  LaneMask undefined_lanes(size_t row) const { return undefined_lanes_[row]; }
  // Only while has_undefined().
  Row* undefined_bits() { return undefined_bits_.data(); }

  Undefined undefined(size_t row, uint32_t lane) const {
    if (!has_lane(undefined_lanes_[row], lane)) return {};
    if (has_lane(cleared_lanes_[row], lane)) return {~0U, {.cause = never_written_}};
    return {undefined_bits_[row][lane], origins_[row][lane]};
  }
  void set_undefined(size_t row, uint32_t lane, const Undefined& undefined);
  void define(size_t row, LaneMask lanes) {
    if (has_undefined() && (undefined_lanes_[row] & lanes) != 0) forget(row, lanes);
  }
  void define_all();

  void copy(size_t row, const RowFile& from, size_t from_row, LaneMask lanes) {
    blend(values_[row], from.values_[from_row], lanes);
    if (has_undefined() || from.has_undefined()) copy_undefined(row, from, from_row, lanes);
  }
  void zero(size_t row, LaneMask lanes) {
    fill(values_[row], 0, lanes);
    define(row, lanes);
  }
  // Makes the lanes never written. They hold zeros, so that runs repeat.
  void clear(size_t row, LaneMask lanes);

 private:
  void mark(size_t row, LaneMask lanes);
  void forget(size_t row, LaneMask lanes);
  void copy_undefined(size_t row, const RowFile& from, size_t from_row, LaneMask lanes);

  std::vector<Row> values_;
  std::vector<LaneMask> undefined_lanes_;
  RowFilter undefined_rows_ = 0;
  Origin::Cause never_written_;
  std::vector<LaneMask> cleared_lanes_;  // of the undefined ones, those that need no origin
  // Empty until something is undefined.
  std::vector<Row> undefined_bits_;
  std::vector<std::array<Origin, kWarpSize>> origins_;
  std::array<uint32_t, kRowFilterBits> rows_per_filter_bit_{};
};

}  // namespace smemkit::sim
