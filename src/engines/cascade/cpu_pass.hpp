#pragma once

#include <cstddef>
#include <functional>

#include "engines/cascade/cascade.hpp"

// A pass treats its tile as one long line, in which a neighbour is a fixed offset away. Its loops
// are thus long whatever the shape. What it computes for cells of the halo is never used.
namespace smemkit::cascade {

/// Where a stage's results lie in a tile.
struct PassShape {
  PerAxis pitches;
  PerAxis results;
  int64_t tile_cells;

  /// From the first result to the last.
  [[nodiscard]] int64_t count() const;
};

struct CpuPass {
  /// May spoil `source`.
  std::function<void(void* source, void* target, std::byte* workspace)> run;
  std::size_t workspace_bytes = 0;
};

/// Sums and means along one axis, and raised extremes, on cells of float64.
CpuPass number_pass(const Rule& rule, const Stage& stage, const PassShape& shape, DType result);

/// That of `number_pass` for a mean.
CpuPass mean_pass(const Stage& stage, const PassShape& shape, DType result);

/// A sum with weights along any axes, which it takes in the order of the output's memory.
CpuPass stencil_pass(const Stage& stage, const PassShape& shape);

/// `Key` is uint32_t or uint64_t.
template <class Key>
CpuPass least_pass(const Stage& stage, const PassShape& shape);

template <class Key>
CpuPass selection_pass(const operators::Selection& selection, const Stage& stage,
                       const PassShape& shape);

}  // namespace smemkit::cascade
