#include <algorithm>

#include "engines/average/lines.hpp"
#include "engines/common/arithmetic.hpp"
#include "engines/neighbourhood/box_program.hpp"

namespace smemkit {

std::optional<LinesPlan> plan_lines(const Filter& filter) {
  // Every block adds up its middle's tiles, or for the first few their inputs.
  constexpr int64_t kMostMiddleTiles = 1024;
  constexpr int64_t kMostTilesFromInputs = 1;
  const int64_t tile = kLineThreads * long_run(working_dtype(filter.out.dtype));
  const int64_t middle = filter.window[0] - 1 - tile;
  if (filter.in.strides[0] != 1 || filter.out.strides[0] != 1 || middle < 0 ||
      middle / tile > kMostMiddleTiles)
    return std::nullopt;

  LinesPlan plan{ceil_div(filter.out.extents[0], tile), static_cast<int>(middle / tile),
                 static_cast<int>(middle % tile)};
  const int64_t lines = filter.out.size() / filter.out.extents[0];
  const auto in_bytes = static_cast<double>(size_of(filter.in.dtype));
  const auto out_bytes = static_cast<double>(size_of(filter.out.dtype));
  // Fitted to an H100, where a load from the cache costs about half of one from memory.
  double bytes = 0;
  if (plan.middle_tiles > kMostTilesFromInputs) {
    plan.sum_count = 2 * lines * (plan.tiles + plan.middle_tiles);
    bytes =
        in_bytes * (2 + static_cast<double>(plan.middle_tiles) / static_cast<double>(plan.tiles));
  } else {
    bytes = in_bytes *
            std::max(1.0, 0.45 * (2 + static_cast<double>(middle) / static_cast<double>(tile)));
  }
  plan.cost =
      std::max(1.1 * (bytes + out_bytes), 8.0) * static_cast<double>(lines * plan.tiles * tile);
  return plan;
}

}  // namespace smemkit
