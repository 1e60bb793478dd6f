#pragma once

#include <cstdint>

#include "engines/common/indexer.hpp"
#include "engines/neighbourhood/layout.hpp"

// The general filter kernel runs a short program on one box of the array per block: load the box
// with its halo, run passes from box to box in shared memory, store the last. Boxes hold the
// working type, so any input type, strides, rank and mode are the loader's business alone.
namespace smemkit {

/// A thread computes a run of results along one axis, and shares their inputs in registers. Odd
/// lengths keep threads whose runs lie end to end in different banks.
inline constexpr int kLongRunOfFloats = 17;
inline constexpr int kLongRunOfDoubles = 9;
inline constexpr int kShortRun = 5;

constexpr int long_run(DType working) {
  return working == DType::kFloat64 ? kLongRunOfDoubles : kLongRunOfFloats;
}

/// A place in shared memory, in elements: within a buffer while a program is being written, and
/// from the start of them all once their sizes are known.
struct BoxCell {
  int buffer;
  int offset;
};

/// One axis of a box in its array: for tile `t`, the box starts at `t * step + shift`.
struct BoxAxis {
  int64_t extent;
  int64_t stride_bytes;
  int64_t shift;
  int step;
  SmallDivisor size;
  SmallDivisor rows_per_step;  ///< Of the box.
};

/// Moves a box. Its rows run along `axes[0]`, where each element is a group of `group` values: a
/// short fastest axis, such as a pixel's channels, thus still gives long rows.
struct BoxTransfer {
  void* data;
  DType dtype;
  bool contiguous;  ///< Rows are, in the array.
  bool aligned;     ///< So are all their chunks of 16 bytes in shared memory.
  BoxAxis axes[kMaxRank];
  SmallDivisor group;
  int64_t group_stride_bytes;
  BoxCell first;
  int lead;  ///< Spare values before each row, which make it aligned.
  int pitch;
  int rows;
  int first_table_row;
  SmallDivisor chunks_per_row;  ///< Whole or not.
};

struct BoxPass {
  enum class Kind {
    kWeights,  ///< A weighted sum; also serves short windows, with weights of 1.
    kWindow,   ///< A window longer than a run: the run's suffix, a middle, and a prefix ahead.
    kTotals,   ///< One sum per run.
  };

  /// Threads take items, which have a position along each of these axes.
  struct ItemAxis {
    SmallDivisor count;
    int source_step;
    int target_step;
    int middle_step;
  };

  /// The weights' axes other than the run's.
  struct CrossAxis {
    int count = 1;
    int source_step;
    int weight_step;
  };

  Kind kind;
  ItemAxis axes[kMaxRank];
  int rank;
  int run_axis;
  int items;
  int run;
  int results;  ///< Along the run's axis.
  BoxCell source;
  BoxCell target;
  int source_pitch;
  int target_pitch;

  int taps;          ///< Weights along the run's axis.
  int taps_at_once;  ///< 1, 3 or 5.
  int weight_step;
  CrossAxis cross[2];

  BoxCell ahead;   ///< The last input of the first window.
  int direct;      ///< How many inputs just before it to add one by one.
  BoxCell middle;  ///< Sums of the window's whole runs before those.
  int middles;
  int middle_pitch;
};

struct BoxProgram {
  static constexpr int kMostPasses = 4;
  static constexpr int kBuffers = 4;
  static constexpr int kInlineWeightBytes = 512;

  int rank;
  Divisor tile_counts[kMaxRank];
  BoxTransfer load;
  BoxPass passes[kMostPasses];
  int pass_count;
  BoxTransfer store;

  Mode mode;
  double cval;
  double divisor;  ///< Of the results.
  double inverse;
  int weight_count;
  const void* weights;  ///< In the working type; null if they are inline.
  alignas(8) char inline_weights[kInlineWeightBytes];
};
static_assert(sizeof(BoxProgram) <= 4000, "kernel parameters hold 4 KB");

/// A program, and what its launch needs.
struct BoxLaunch {
  BoxProgram program;
  DType working;
  int64_t tiles;
  int threads;
  int cells;
  int table_rows;
};

void launch_boxes(const BoxLaunch& launch, Stream stream);

}  // namespace smemkit
