#pragma once

#include <algorithm>

#include "engines/matmul/plan.hpp"

// What a launch of the `wgmma` kernel takes of the GPU, for the planner and the launcher alike.
namespace smemkit::gemm::wgmma {

/// The rows of a warpgroup. A tile is one or two of these high.
inline constexpr int kGroupRows = 64;
inline constexpr int kWidthStep = 16;
inline constexpr int kMostWidth = 256;
inline constexpr int kMostTf32Width = 64;
/// A stage holds one line for each row of either operand.
inline constexpr int kLineBytes = 128;
/// Rows and columns stay below this, for the kernel to divide by small divisors.
inline constexpr int64_t kSideLimit = 1 << 27;
/// More than this does not stay in an H100's L2 cache from one call to the next.
inline constexpr int64_t kCachedBytes = 40'000'000;

/// Each width is a main loop of its own, so there are only those that pay for their build time.
SMEMKIT_HOST_DEVICE constexpr bool has_width(int width, int element_bytes, bool b_is_k_major) {
  if (width == 48 || width == 112 || width == 240) return false;
  if (element_bytes == 4) return width <= kMostTf32Width;
  return b_is_k_major || width % 64 == 0 || width == 160;
}

/// The lines that a stage gets of an operand that lies along k. The copy engine is slow to fill in
/// zeros past the edge, so a short operand leaves the rest of its tile as it was: those rows reach
/// no output. The blocks that share the load take whole groups of the eight swizzled lines.
inline int loaded_lines(int64_t rows, int tile_rows, int sharers) {
  return static_cast<int>(
      std::min<int64_t>(round_up(rows, sharers > 1 ? 8 * sharers : 1), tile_rows));
}

/// All that the choice of a shape depends on.
struct Extents {
  int64_t batch = 0;
  int64_t m = 0;
  int64_t n = 0;
  int64_t steps = 0;  ///< Lines along k.
  int element_bytes = 0;
  bool a_is_k_major = false;
  bool b_is_k_major = false;
  /// Whether a line of a stage may span two of the L2 cache's, which have the same length.
  bool a_has_split_lines = false;
  bool b_has_split_lines = false;
  int sm_count = 0;

  friend bool operator==(const Extents&, const Extents&) = default;
};

/// Of the operands as they are after repacking.
Extents extents_of(const Product& product, const Target& target);

Extents transposed(Extents extents);

/// How a launch uses the GPU and each block's shared memory.
struct Footprint {
  int64_t cluster_rows;  ///< How many clusters it takes to cover m.
  int64_t cluster_cols;
  int64_t items;   ///< One for each part of k of each tile.
  int64_t places;  ///< How many blocks run at once, with one on each SM.
  int64_t blocks;
  bool exchanges;     ///< Whether the sums leave through the ring, so that a block takes one item.
  bool runs_in_twos;  ///< Whether some SMs hold two blocks at once.
  int band_tiles;     ///< Blocks go down bands of this many rows of tiles.
  int stage_bytes;
  int stages;
  int boxes;  ///< Of outputs, for each warpgroup.
  int shared_bytes;
};

/// `extents` is already transposed, if the plan says so.
Footprint footprint_of(const Extents& extents, const Plan& plan);

}  // namespace smemkit::gemm::wgmma
