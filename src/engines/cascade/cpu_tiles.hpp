#pragma once

#include "backend/cpu_convert.hpp"
#include "engines/cascade/cascade.hpp"

namespace smemkit::cascade {

/// Cuts a filter's output into tiles of one shape. With its halo, a tile is a dense array of cells.
class CpuTiles {
 public:
  /// Tiles grow to about `wanted_cells`, and further while they are mostly halo.
  CpuTiles(const Filter& filter, int64_t wanted_cells);

  [[nodiscard]] int64_t count() const;
  /// Of a tile's results, and of the tile with its halo.
  [[nodiscard]] const PerAxis& results() const { return results_; }
  [[nodiscard]] const PerAxis& extents() const { return cells_.extents; }
  [[nodiscard]] const PerAxis& pitches() const { return cells_.strides; }
  [[nodiscard]] int64_t cell_count() const { return cells_.size(); }
  /// Cells for each result.
  [[nodiscard]] double overhead() const;

  /// The position of a tile's first result.
  [[nodiscard]] PerAxis corner(int64_t tile) const;

  /// Copies the cells that begin at position `first`, which may be outside, as elements of `dtype`.
  void load(const Filter& filter, const PerAxis& first, void* cells, DType dtype) const;
  /// Copies the results from `corner` on that lie inside the output.
  void store(const Filter& filter, const PerAxis& corner, const void* cells, DType dtype) const;

 private:
  PerAxis results_;
  PerAxis counts_;
  FilterArray cells_;
  // The first two axes, as a copy takes them: its rows run along one, and follow across the other.
  int along_ = 0;
  int across_ = 1;
};

}  // namespace smemkit::cascade
