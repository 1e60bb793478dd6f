#pragma once

#include "engines/common/indexer.hpp"
#include "engines/neighbourhood/layout.hpp"

// A weighted sum on a brick: a tile that has a halo only along the axes that it cuts. Axes that it
// holds whole join its rows, so short ones cost no more to move than long ones, and their boundary
// modes only change where a thread reads.
//
// A thread takes a few neighbouring results along the axis `across`, and moves them along the axis
// `march`. `beside` is any third windowed axis.
namespace smemkit {

/// The windows that the kernel is compiled for. Smaller ones are padded with zero weights.
struct BrickWindow {
  int march;
  int across;
  int beside;
  int results;  ///< Of a thread, in each step.
};
inline constexpr BrickWindow kBrickWindows[] = {{1, 25, 1, 5}, {3, 3, 1, 2}, {3, 3, 1, 3},
                                                {5, 5, 1, 2},  {5, 5, 1, 3}, {3, 3, 3, 2},
                                                {3, 3, 3, 3}};

inline constexpr int kBrickThreads = 256;
inline constexpr int kBricksPerSm = 3;

struct BrickJob {
  enum Role { kMarch, kAcross, kBeside };
  static constexpr int kMostWeights = 27;
  static constexpr int kEdgeLength = 32;
  /// An offset past any brick, which therefore reads the constant.
  static constexpr int kOutside = 1 << 24;
  static constexpr int kPlaceBits = 10;

  /// The inputs or the results of a brick.
  struct Side {
    char* data;
    DType dtype;
    int rows;
    int pitch;  ///< In cells, as is the next.
    int first_cell;
    struct {
      SmallDivisor size;
      int shift;
      int64_t stride_bytes;
    } axes[kMaxRank];
  };

  /// The first is the axis that cuts the rows.
  struct TileAxis {
    Divisor tiles;
    int64_t extent;
    int step;
  };

  /// A thread's share has a position along each of these.
  struct ShareAxis {
    SmallDivisor count;
    int source_bytes;
    int target_bytes;
    int place;  ///< A position along an axis with a role, in `kPlaceBits` for each role.
  };

  struct TapAxis {
    int shift;
    int cells;
    int results;
    int source_bytes;
    int target_bytes;
    /// The offsets of the positions just before the cells, then of those just past them.
    int edge_bytes[2 * kEdgeLength];
  };

  float weights[kMostWeights];  ///< By tap along `march`, `beside` and `across`.
  int window;                   ///< Among `kBrickWindows`.
  bool has_zeros;
  int taps_across;
  int leg;
  int shares;
  int share_rank;
  ShareAxis share_axes[kMaxRank];

  Mode mode;
  float cval;
  float divisor;
  float inverse;
  int constant_cell;  ///< The last of the inputs.
  int cells;
  int64_t bricks;
  SmallDivisor group;  ///< The elements of a row at one position along its axis.
  int rank;
  TileAxis axes[kMaxRank];
  Side in;
  Side out;
  TapAxis taps[3];
};
static_assert(sizeof(BrickJob) <= 4000, "kernel parameters hold 4 KB");

void launch_bricks(const BrickJob& job, Stream stream);

}  // namespace smemkit
