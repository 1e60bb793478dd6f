#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>

#include "engines/common/cpu_tiling.hpp"

namespace smemkit::cpu {

/// Tiles for an op that maps elements to elements. Columns run along the output's memory.
class Elementwise {
 public:
  /// Room for the largest staged tile: 64 padded columns of 64 complex128 elements.
  struct alignas(64) Stage {
    std::array<std::byte, 68 * 1024> bytes;
  };

  /// Views of one type and shape: the output, then the inputs, which are arrays 1 and 2.
  explicit Elementwise(std::initializer_list<const View*> views);

  [[nodiscard]] const Tiling& tiling() const { return tiling_; }

  /// The tile of input `array`. One whose memory runs across the output's is first copied to
  /// `stage`, since walking down its columns would keep hitting the same few cache sets.
  [[nodiscard]] Source input(const Elements<const void>& elements, int array, const Tile& tile,
                             Stage& stage) const;

 private:
  std::array<bool, 3> staged_{};
  Tiling tiling_;
  Convert copy_;
};

}  // namespace smemkit::cpu
