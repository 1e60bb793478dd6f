#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "streaming/piece.hpp"

namespace smemkit::streaming {

/// A plan's space, cut into tiles whose pieces keep within a limit.
class Tiling {
 public:
  /// `in_flight` pieces are staged at once, unless there are fewer.
  Tiling(const Plan& plan, std::size_t limit_bytes, int in_flight);

  /// Past the limit only if even the smallest tile is.
  [[nodiscard]] std::size_t needed_bytes() const { return needed_bytes(sizes_); }
  [[nodiscard]] int64_t count() const { return count_along(order_, sizes_); }
  [[nodiscard]] Tile tile(int64_t index) const;
  /// The tile whose piece needs the most memory.
  [[nodiscard]] Tile largest() const { return corner_tile(sizes_); }

 private:
  using Sizes = std::vector<int64_t>;

  [[nodiscard]] int64_t count_along(const std::vector<int>& axes, const Sizes& sizes) const;
  [[nodiscard]] Tile corner_tile(const Sizes& sizes) const;
  [[nodiscard]] std::size_t needed_bytes(const Sizes& sizes) const;
  [[nodiscard]] double cost(const Sizes& sizes) const;

  const Plan& plan_;
  int in_flight_;
  Sizes sizes_;
  /// From the axis whose tile changes fastest.
  std::vector<int> order_;
};

}  // namespace smemkit::streaming
