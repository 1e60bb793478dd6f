#pragma once

#include <array>
#include <optional>
#include <vector>

#include "engines/cascade/cascade.hpp"
#include "engines/cascade/program.hpp"

namespace smemkit::cascade {

using PerTileAxis = std::array<int, kTileAxes>;

inline constexpr int kAbsent = -1;

struct PassSketch {
  const Stage* stage;
  Pass::Kind kind;
  /// The tile's axis along which a thread's results lie.
  int run_axis;
  PerTileAxis halo;
  PerTileAxis before;
  int taps;
  /// Estimated instructions for each result, and for a sorted tile, its chords.
  double work;
  int chords;
};

/// What a group does on the GPU, whatever the size of its tiles.
struct Sketch {
  CellType cell_type;
  Rule rule;
  /// The filter's axis for each of the tile's, or `kAbsent`.
  PerTileAxis axes;
  /// If more than 1, the extent of the filter's first axis.
  int channels;
  std::array<int64_t, kTileAxes> extents;
  std::vector<PassSketch> passes;
  PerTileAxis halo;
  PerTileAxis before;

  [[nodiscard]] int chunk() const { return kChunkBytes / cell_bytes(cell_type); }
  /// The distance between neighbours along each of the filter's axes, in a buffer.
  [[nodiscard]] PerAxis pitches(int rank, int pitch, int plane) const;
};

/// What a tile's columns run along. The second is slow to load, but holds the longest windows.
enum class Columns { kFastestAxis, kWindowedAxis };

/// Nothing if the windows have too many axes for a tile, or too many taps for its tables.
std::optional<Sketch> sketch_of(const Cascade& cascade, const Group& group, Columns columns);

}  // namespace smemkit::cascade
