#pragma once

#include <optional>

#include "engines/cascade/marched_arrays.hpp"
#include "smemkit/stream.hpp"

// A block marches down a strip of an image, a batch of rows at a time, and keeps the rows that
// later windows need. One pass runs down the columns. Another, for a separable filter, runs along
// the rows.
namespace smemkit::cascade {

/// A strip's columns with their halo, and a block's threads.
inline constexpr int kStripCells = 288;
inline constexpr int kMostStripResults = 256;
/// A longer halo leaves too few.
inline constexpr int kLeastStripResults = 128;
inline constexpr int kMostChordTaps = 17;

/// The rows of a batch, which is also how many results a thread has in a pass.
constexpr int strip_run(int cell_bytes) { return 64 / cell_bytes; }
/// Of the results: an odd number of chunks, so that a chunk of each of 8 rows lies in other banks.
constexpr int strip_pitch(int cell_bytes) { return kStripCells + kChunkBytes / cell_bytes; }
/// So many rows are loaded at once, one chunk to a thread.
constexpr int strip_rows_at_once(int cell_bytes) { return kChunkBytes / cell_bytes; }

/// The last runs of a pass across read past their row.
constexpr int strip_result_cells(int cell_bytes) {
  return strip_run(cell_bytes) * strip_pitch(cell_bytes) + kMostStripResults - kLeastStripResults;
}

/// Taps in a line along a pass's axis.
struct StripChord {
  int offset;
  /// An odd number up to `kMostChordTaps`. A box, which has no weights and is longer than a run,
  /// has the negative of its length.
  int length;
  /// An odd number, so that the others come in aligned pairs.
  int first_weight;
};

/// For weighted sums of the keys of small integers, whose results are such keys again.
struct KeySums {
  /// Sums are estimated in fixed point, with 32 bits of fraction. Each step is off by under a unit
  /// of the last bit, so this many cover the longest window.
  static constexpr uint32_t kError = 256;
  /// For the weights.
  static constexpr double kScale = 0x1p32;
  /// Registers hold all of a thread's windows up to this radius.
  static constexpr int kHeldRadius = 8;

  /// Of an estimate: the error, and what turns the weighted keys into the key of the sum.
  uint64_t start;
  int zero_key;
  /// The weights again, from the centre on. At a fixed place, they take no registers.
  double held_weights[kHeldRadius + 1];
};

struct StripPass {
  enum class Kind {
    kChords,
    /// One chord of any odd length, whose weights are their own mirror image, in SciPy's order.
    kPairs,
    /// Of a whole square, whose side is the length of one chord.
    kSquareMedian,
    /// Of any few taps, each of which is a chord.
    kTapMedian,
  };

  Kind kind;
  StripChord first_chord;
  /// In the program's table.
  int other_chords;
  int end_chord;
  double mirror;
  Rounding rounding;
  KeySums key_sums;
};

/// Passes that need many registers have kernels of their own.
enum class StripKernel { kGeneral, kKeySums, kSmallMedians, kMedians, kLargeMedians };

template <StripKernel kKernel>
inline constexpr bool kHasOnlyMedians = kKernel >= StripKernel::kSmallMedians;

constexpr int strip_blocks_per_sm(StripKernel kernel) {
  return kernel == StripKernel::kLargeMedians ? 1 : kernel >= StripKernel::kSmallMedians ? 2 : 3;
}

/// The kernel that has a square's median. 8-byte keys take twice the registers.
constexpr std::optional<StripKernel> square_median_kernel(int side, int cell_bytes) {
  if (side < 3 || side > (cell_bytes == 8 ? 5 : 9)) return std::nullopt;
  return side == 3   ? StripKernel::kGeneral
         : side <= 5 ? StripKernel::kSmallMedians
         : side <= 7 ? StripKernel::kMedians
                     : StripKernel::kLargeMedians;
}

constexpr std::optional<StripKernel> tap_median_kernel(int taps, int cell_bytes) {
  if (taps < 2 || taps > (cell_bytes == 8 ? 9 : 49)) return std::nullopt;
  return taps <= 9    ? StripKernel::kGeneral
         : taps <= 25 ? StripKernel::kSmallMedians
                      : StripKernel::kLargeMedians;
}

struct StripProgram {
  static constexpr int kMostChords = 128;
  static constexpr int kWeightBytes = 4608;

  MarchedArrays arrays;
  StripKernel kernel;
  /// Whether each batch is first brought into the L2 cache.
  bool prefetches;
  /// Cells before a row's first result.
  int margin;
  /// Where the rows start in shared memory, so that the banks line up with the cache's lines.
  int first_cell;
  /// Above the batch.
  int kept_rows;
  /// A leg has so many rows for each part of a cell.
  int part_rows;
  bool has_constants;
  /// With a pass across, the columns' constant comes between the passes.
  bool has_across;
  /// Without one, whether that constant wins over the rows' in a corner.
  bool cols_take_corners;
  /// Keys may be of NaN.
  bool has_missing;
  SmallDivisor runs_per_channel;
  StripPass down;
  StripPass across;
  StripChord chords[kMostChords];
  alignas(16) char weights[kWeightBytes];
};

/// In shared memory.
constexpr int strip_cells(const StripProgram& program, int cell_bytes) {
  return strip_result_cells(cell_bytes) + program.first_cell +
         (program.kept_rows + strip_run(cell_bytes)) * kStripCells;
}

void launch_strips(const StripProgram& program, Stream stream);

}  // namespace smemkit::cascade
