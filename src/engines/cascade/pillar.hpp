#pragma once

#include "engines/cascade/marched_arrays.hpp"
#include "smemkit/stream.hpp"

// A block marches through a pillar of a volume. Shared memory holds one plane of it, which adds to
// the totals of all the planes that its windows reach. Those stay in registers.
namespace smemkit::cascade {

inline constexpr int kPillarRadius = 4;
inline constexpr int kPillarTaps = 2 * kPillarRadius + 1;
inline constexpr int kPillarThreads = 256;
inline constexpr int kPillarRows = 32;
/// Floats have a kernel for each reach from this one on. Keys have only this, and doubles only the
/// longest.
inline constexpr int kShortReach = 2;

constexpr int pillars_per_sm(int reach) { return reach == kShortReach ? 3 : 2; }

constexpr int pillar_cols(int cell_bytes) { return 256 / cell_bytes; }
constexpr int pillar_pitch(int cell_bytes) { return pillar_cols(cell_bytes) + 2 * kPillarRadius; }

/// The bits of a cell, in its first bytes. For keys, any but 0 marks a tap.
using PillarWeight = uint64_t;

/// A sum, a min or a max, of a separable filter or a star.
struct PillarProgram {
  MarchedArrays arrays;
  /// How far the kernel looks along each axis.
  int reach;
  bool is_separable;
  /// About the centre. A star's centre is in `down_columns`, and its own plane has a weight of 1.
  PillarWeight along_rows[kPillarTaps];
  PillarWeight down_columns[kPillarTaps];
  PillarWeight through_planes[kPillarTaps];
  /// Within the reach.
  bool has_zeros;
  uint64_t constant_bits;
};

int pillar_shared_bytes(CellType cell_type);

void launch_pillars(const PillarProgram& program, Stream stream);

}  // namespace smemkit::cascade
