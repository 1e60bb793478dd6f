// What one warp-wide access to shared memory costs the hardware. These are pure functions.
#pragma once

#include <array>
#include <cstdint>

namespace smemkit::diag {

inline constexpr uint32_t kLanes = 32;
inline constexpr uint32_t kBanks = 32;
inline constexpr uint32_t kBankBytes = 4;

using LaneOffsets = std::array<uint32_t, kLanes>;

struct Cost {
  uint32_t actual = 0;  // wavefronts or sectors
  uint32_t ideal = 0;   // with the best layout
};

struct SharedRequest {
  LaneOffsets offsets;  // each a multiple of the width
  uint32_t lanes;       // a bit for each active one
  uint32_t width;       // at most 16 bytes
  bool is_plain_load;   // not a store, and not ldmatrix
};

// A merged request starts at the aligned address below that of its first part.
inline LaneOffsets aligned(LaneOffsets offsets, uint32_t width) {
  for (uint32_t& offset : offsets) offset &= ~(width - 1);
  return offsets;
}

// The banks serve this many consecutive lanes at a time.
uint32_t group_size(const SharedRequest& request);

// Equal to the H100's counters for every measured pattern.
Cost bank_cost(const SharedRequest& request);

// The lanes that queue longest for one bank.
uint32_t worst_bank_lanes(const SharedRequest& request);

}  // namespace smemkit::diag
