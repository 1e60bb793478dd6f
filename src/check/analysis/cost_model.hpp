// What one warp-wide access costs the hardware. These are pure functions.
#pragma once

#include <cstdint>

#include "check/sim/lanes.hpp"

namespace smemkit::analysis {

inline constexpr uint32_t kBanks = 32;
inline constexpr uint32_t kBankBytes = 4;

struct Cost {
  uint32_t actual = 0;  // wavefronts or sectors
  uint32_t ideal = 0;   // with the best layout
};

struct SharedRequest {
  const sim::Row& offsets;  // each a multiple of the width
  sim::LaneMask lanes;
  uint32_t width;
  bool is_plain_load;  // not a store, and not ldmatrix
};

// Equal to the H100's counters for every measured pattern.
Cost bank_cost(const SharedRequest& request);

// The lanes that queue longest for one bank.
sim::LaneMask worst_bank_lanes(const SharedRequest& request);

// `offsets` count from a sector's start, and each is a multiple of the width.
Cost sector_cost(const sim::Row& offsets, sim::LaneMask lanes, uint32_t width);

}  // namespace smemkit::analysis
