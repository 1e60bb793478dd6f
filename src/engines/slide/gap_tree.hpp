#pragma once

#include <cstdint>

#include "engines/common/carry_slot.hpp"

namespace smemkit {

/// How the blocks along a line provide each other's gaps, within one launch.
///
/// Each block publishes the total of the tile after its gap, so a gap is the totals of the `length`
/// blocks before. For long gaps the totals form a tree, in which the last block of every `kRadix`
/// nodes publishes their parent. The grouping is the same in every run. Blocks wait only for those
/// with lower numbers, which GPUs start first.
struct GapTree {
  static constexpr int kRadixLog2 = 3;
  static constexpr int kRadix = 1 << kRadixLog2;

  GapTree() = default;
  GapTree(int64_t blocks_in_line, int64_t line_count, int64_t gap_tiles)
      : blocks(blocks_in_line), lines(line_count), length(gap_tiles) {
    while (length >> (top_level * kRadixLog2) >= 2 * kRadix) ++top_level;
  }

  /// `slots` must be this many zeros.
  [[nodiscard]] int64_t bytes(int state_bytes) const {
    int64_t nodes = 0;
    for (int level = 0; level <= top_level; ++level) nodes += blocks >> (level * kRadixLog2);
    return length == 0 ? 0 : nodes * lines * carry_words(state_bytes) * 8;
  }

  /// About how many nodes make a gap.
  [[nodiscard]] int nodes_in_gap() const {
    return top_level * (kRadix - 1) + static_cast<int>(length >> (top_level * kRadixLog2));
  }

  /// The node that is `number`th among those that make the gap of `block`; -1 past the last. Blocks
  /// before the first count as empty.
  [[nodiscard]] SMEMKIT_HOST_DEVICE int64_t gap_node(int64_t block, int number) const {
    int64_t first = block < length ? 0 : block - length;
    int64_t end = block;
    int64_t level_start = 0;
    for (int level = 0; level < top_level && end - first >= kRadix; ++level) {
      const int before = static_cast<int>(-first & (kRadix - 1));
      const int after = static_cast<int>(end & (kRadix - 1));
      if (number < before) return level_start + first + number;
      number -= before + after;
      if (number < 0) return level_start + end + number;
      level_start += blocks >> (level * kRadixLog2);
      first = (first + before) >> kRadixLog2;
      end >>= kRadixLog2;
    }
    return first + number < end ? level_start + first + number : -1;
  }

  void* slots = nullptr;  ///< By node and line.
  int64_t blocks = 0;     ///< Along a line.
  int64_t lines = 0;
  int64_t length = 0;  ///< 0 if there is no gap.
  int top_level = 0;
};

}  // namespace smemkit
