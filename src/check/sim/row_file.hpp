// A warp's registers or local memory, with a record of which bits are undefined and why.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "check/sim/instruction.hpp"
#include "check/sim/lanes.hpp"

namespace smemkit::sim {

// Where an undefined value entered.
struct Origin {
  enum class Cause : uint8_t { kSharedMemory, kGlobalMemory, kAbsentLane };

  uint64_t address = 0;  // a shared offset, a global address, or the absent lane
  Site site = kNoSite;
  uint16_t thread = 0;
  Cause cause = Cause::kSharedMemory;
  bool is_padding = false;  // it looks like a struct's padding, and has only been copied
};

struct Undefined {
  uint32_t bits = 0;
  Origin origin;
};

class RowFile {
 public:
  // Invalidates pointers to rows.
  void grow(size_t rows);

  Row* values() { return values_.data(); }
  const std::vector<Row>& rows() const { return values_; }

  bool has_undefined() const { return undefined_rows_ != 0; }
  LaneMask undefined_lanes(size_t row) const { return undefined_lanes_[row]; }
  // Only while has_undefined().
  Row* undefined_bits() { return undefined_bits_.data(); }

  Undefined undefined(size_t row, uint32_t lane) const {
    if (!has_lane(undefined_lanes_[row], lane)) return {};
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

 private:
  void forget(size_t row, LaneMask lanes);
  void copy_undefined(size_t row, const RowFile& from, size_t from_row, LaneMask lanes);

  std::vector<Row> values_;
  std::vector<LaneMask> undefined_lanes_;
  size_t undefined_rows_ = 0;
  // Empty until something is undefined.
  std::vector<Row> undefined_bits_;
  std::vector<std::array<Origin, kWarpSize>> origins_;
};

}  // namespace smemkit::sim
