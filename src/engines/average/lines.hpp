#pragma once

#include <cstdint>
#include <optional>

#include "engines/neighbourhood/layout.hpp"

// A sum over thousands along a contiguous axis. A block takes one tile of results, and loads the
// tiles where their windows start and end. On an H100 it beats the slide engine's gaps, most
// of all on narrow types, since a sum may take its middle in any order.
namespace smemkit {

inline constexpr int kLineThreads = 128;

struct LinesPlan {
  int64_t tiles;  ///< Of results, in a line.
  /// The middle is this many whole tiles, and the first `head` inputs of the next.
  int middle_tiles;
  int head;
  /// A long middle comes from a first launch, which leaves two sums for each of a line's tiles: its
  /// total and its head's. This is their count in all lines, or 0.
  int64_t sum_count;
  double cost;  ///< In the unit of `estimate_cost`.
};

/// Nothing unless the fastest axis is contiguous and has a window that suits.
std::optional<LinesPlan> plan_lines(const Filter& filter);

/// `sums` has room for `plan.sum_count` values of the working type.
void sum_lines(const Filter& filter, const LinesPlan& plan, double divisor, void* sums,
               Stream stream);

}  // namespace smemkit
