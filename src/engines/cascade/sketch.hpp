#pragma once

#include <array>
#include <optional>
#include <vector>

#include "backend/cuda_device.hpp"
#include "engines/cascade/cascade.hpp"
#include "engines/cascade/program.hpp"

namespace smemkit::cascade {

using PerTileAxis = std::array<int, kTileAxes>;

inline constexpr int kAbsent = -1;

// What the planners of tiles, strips and pillars share. Their costs are cycles of an H100's SM.
inline constexpr double kBytesPerCycle = 11.6;
inline constexpr double kLaunchCycles = 6000;

/// No trip costs less.
double copy_cost(const Filter& filter, const GpuLimits& gpu);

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
  bool has_small_results;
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
  /// Along one of the tile's axes.
  [[nodiscard]] int64_t stride_bytes(const FilterArray& array, int axis) const;
  [[nodiscard]] bool has_contiguous_rows(const FilterArray& array) const;
  /// Whether they are, and the elements of each chunk of cells are aligned too.
  [[nodiscard]] bool has_aligned_chunks(const FilterArray& array) const;
  /// What is left beside the tile's first `tile_axes`, slowest first, with the arrays' strides in
  /// bytes.
  [[nodiscard]] Axes batch(int tile_axes, std::initializer_list<const FilterArray*> arrays) const;
};

/// What a tile's columns run along. Only the first is contiguous, and so fast to load.
enum class Columns {
  kFastestAxis,
  kFirstLongAxis,  ///< For a window along a very short axis, such as an image's channels.
  kWindowedAxis,   ///< Holds the longest windows.
};

inline constexpr int64_t kLongAxis = 64;

/// Nothing if the windows have too many axes for a tile, or too many taps for its tables.
std::optional<Sketch> sketch_of(const Cascade& cascade, const Group& group, Columns columns);

}  // namespace smemkit::cascade
