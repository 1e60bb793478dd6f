#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "backend/cpu_convert.hpp"
#include "backend/cpu_threads.hpp"
#include "engines/common/axes.hpp"

namespace smemkit::cpu {

/// In elements, one per array, as `Axis::strides`.
using Offsets = std::array<int64_t, kMostArrays>;

inline constexpr int kNoAxis = -1;

/// Cuts axis number `axis` into runs of `length` elements.
struct Cut {
  int axis = kNoAxis;
  int64_t length = 1;
};

struct Tile {
  /// Of the tile's first element.
  Offsets offsets;
  std::array<int64_t, kMaxRank> index;
  int64_t rows;
  int64_t cols;
};

/// Covers an index space with tiles that extend along at most two axes, numbered row-major.
class Tiling {
 public:
  /// `origin` is the offset of the element whose indices are all zero.
  Tiling(const Axes& axes, Cut rows, Cut cols, const Offsets& origin = {});

  [[nodiscard]] int64_t count() const { return count_; }
  /// The axes of a whole tile.
  [[nodiscard]] const Axis& rows() const { return rows_; }
  [[nodiscard]] const Axis& cols() const { return cols_; }

  [[nodiscard]] Tile tile(int64_t number) const;

  /// Calls `visit(tile)` for the tiles from `begin` to before `end`, in order.
  template <class Visit>
  void for_each(int64_t begin, int64_t end, const Visit& visit) const {
    if (begin == end) return;
    for (Tile current = tile(begin); begin < end; ++begin, advance(current)) visit(current);
  }

  /// The part of array number `array` that `tile` covers.
  template <class Void>
  [[nodiscard]] Plane<Void> plane(const Elements<Void>& elements, int array,
                                  const Tile& tile) const {
    return {elements.at(tile.offsets[array]), rows_.strides[array], cols_.strides[array]};
  }

 private:
  void advance(Tile& tile) const;
  void clip(Tile& tile) const;

  Axes axes_;
  std::array<int64_t, kMaxRank> steps_{};
  Offsets origin_;
  int row_axis_;
  int col_axis_;
  Axis rows_;
  Axis cols_;
  int64_t count_ = 1;
};

/// The axis that makes the best inner loop over array number `array`: the fastest that has
/// `long_enough` elements, or else the longest. `kNoAxis` if there are none.
int inner_axis(const Axes& axes, int array, int64_t long_enough = 8);

/// Reverses the axes along which array `leader` runs backwards, and returns the new origin.
Offsets make_ascending(Axes& axes, int leader);

/// A view of `data` without gaps that has the shape and the memory order of `model`.
View dense_like(const View& model, void* data, DType dtype);

}  // namespace smemkit::cpu
