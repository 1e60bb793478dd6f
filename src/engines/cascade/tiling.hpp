#pragma once

#include <optional>

#include "backend/cuda_device.hpp"
#include "engines/cascade/sketch.hpp"

namespace smemkit::cascade {

/// A tile of one size, and where its buffers lie.
struct Tiling {
  static constexpr int kBuffers = 3;

  Tiling(const Sketch& sketch, const Filter& filter, PerTileAxis tile_results);

  /// The buffer that a pass writes; the first reads buffer 0.
  [[nodiscard]] int target_of(int pass) const { return marches ? 1 + pass % 2 : (pass + 1) % 2; }
  [[nodiscard]] int first_cell(int buffer) const;
  [[nodiscard]] int64_t shared_bytes(const Sketch& sketch) const;

  PerTileAxis results;
  /// Cells before the halo, with which a row starts on a chunk.
  int lead;
  int pitch;
  /// The input's planes stay in their ring from one tile to the next behind it.
  bool marches;
  std::array<int64_t, kBuffers> buffer_cells{};
  int table_rows;

  int leg = 0;
  int threads = 0;
  /// In cycles of an SM.
  double cost = 0;
};

/// How many results a thread's item has along its steps.
int run_of(const PassSketch& pass, int results_along);

/// The tiling of least estimated cost; nothing if shared memory holds no tile.
std::optional<Tiling> cheapest_tiling(const Sketch& sketch, const Filter& filter,
                                      const GpuLimits& gpu);

}  // namespace smemkit::cascade
