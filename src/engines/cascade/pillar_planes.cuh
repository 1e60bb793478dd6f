#pragma once

#include "engines/cascade/marching.cuh"
#include "engines/cascade/pillar.hpp"
#include "engines/cascade/totals.cuh"
#include "engines/common/arithmetic.hpp"

// How a pillar's planes come into shared memory.
namespace smemkit::cascade {

template <class Cell>
struct PillarShape {
  static constexpr int kCols = pillar_cols(sizeof(Cell));
  static constexpr int kPitch = pillar_pitch(sizeof(Cell));
  /// A thread loads one chunk of every few rows.
  static constexpr int kChunks = kPitch / kChunk<Cell>;
  static constexpr int kRowsAtOnce = kPillarThreads / kChunks;
  static constexpr int kOwnRows = ceil_div(kPillarRows + 2 * kPillarRadius, kRowsAtOnce);
  static constexpr int kCells = kOwnRows * kRowsAtOnce * kPitch;
};

template <bool kSkipsZeros, int kCount, class Cell>
__device__ __forceinline__ void add_tap(Cell* totals, const PillarWeight& bits, const Cell* cells) {
  const auto weight = with_same_bits<Cell>(bits);
  if (kSkipsZeros && weight == 0) return;
#pragma unroll
  for (int k = 0; k < kCount; ++k) totals[k] = accumulate(totals[k], cells[k], weight);
}

/// Adds the weights along a row to a chunk of totals, whose own cells are at `first`.
template <int kReach, bool kSkipsZeros, bool kHasCentre, class Cell>
__device__ __forceinline__ void add_along_row(Cell* totals, const Cell* first,
                                              const PillarProgram& program) {
  constexpr int kWide = kChunk<Cell> + 2 * kPillarRadius;
  Cell cells[kWide];
#pragma unroll
  for (int k = 0; k < kWide; k += kChunk<Cell>) read_chunk(cells + k, first - kPillarRadius + k);
#pragma unroll
  for (int tap = kPillarRadius - kReach; tap <= kPillarRadius + kReach; ++tap) {
    if (kHasCentre || tap != kPillarRadius)
      add_tap<kSkipsZeros, kChunk<Cell>>(totals, program.along_rows[tap], cells + tap);
  }
}

/// A thread's share of loading each plane, and of filtering its rows.
template <class Cell>
class PlaneLoader {
 public:
  /// The whole warp calls.
  __device__ PlaneLoader(const PillarProgram& program, const Leg& leg)
      : program_(program),
        loads_(program.arrays, leg, leg.cols.begin - kPillarRadius + own_cell()) {
    const MarchedArrays& arrays = program.arrays;
    const int first_row = threadIdx.x / Shape::kChunks;
    const int col = leg.cols.begin - kPillarRadius + own_cell();
    unsigned roles = 0;
    if (first_row < Shape::kRowsAtOnce && col < leg.cols.end + kPillarRadius)
      roles = kLoads | (col >= leg.cols.begin && col < leg.cols.end ? kFilters : 0);
#pragma unroll
    for (int k = 0; k < Shape::kOwnRows; ++k) {
      const int row = leg.rows.begin - kPillarRadius + first_row + k * Shape::kRowsAtOnce;
      // A row that no window reaches repeats one that is loaded anyway.
      rows_[k] =
          pinned(loaded_position(arrays.rows, min(max(row, leg.rows.begin - arrays.rows.before),
                                                  leg.rows.end - 1 + arrays.rows.after)));
#pragma unroll
      for (int cell = 0; cell < kChunk<Cell>; ++cell) {
        if (is_constant_at(arrays.rows, row) || is_constant_at(arrays.cols, col + cell))
          roles |= 1U << (k * kChunk<Cell> + cell);
      }
    }
    roles_ = pinned(roles);
    first_ = pinned(first_row * Shape::kPitch + own_cell());
  }

  [[nodiscard]] __device__ bool waits() const { return loads_.waits(); }

  __device__ __forceinline__ void start(Cell* tile, int plane) const {
    const MarchedArrays& arrays = program_.arrays;
    if ((roles_ & kLoads) != 0)
      loads_.start(tile + first_, rows_,
                   loaded_position(arrays.planes, plane) * arrays.in.plane_bytes);
  }

  /// Once its copies have arrived.
  __device__ __forceinline__ void finish(Cell* tile, int plane) const {
    if ((roles_ & kLoads) == 0) return;
    loads_.template convert<Shape::kOwnRows>(tile + first_);
#pragma unroll 1
    for (unsigned left = is_constant_at(program_.arrays.planes, plane) ? kAllCells
                                                                       : roles_ & kAllCells;
         left != 0; left &= left - 1) {
      const int k = __ffs(left) - 1;
      tile[first_ + k / kChunk<Cell> * kStep + k % kChunk<Cell>] =
          with_same_bits<Cell>(program_.constant_bits);
    }
  }

  /// Reads other threads' chunks.
  template <int kReach, bool kSkipsZeros>
  __device__ __forceinline__ void filter_rows(Cell* target, const Cell* tile) const {
    if ((roles_ & kFilters) == 0) return;
#pragma unroll
    for (int row = 0; row < Shape::kOwnRows; ++row) {
      Cell totals[kChunk<Cell>];
      clear(totals);
      add_along_row<kReach, kSkipsZeros, /*kHasCentre=*/true>(totals, tile + first_ + row * kStep,
                                                              program_);
      write_chunk(target + first_ + row * kStep, totals);
    }
  }

 private:
  using Shape = PillarShape<Cell>;
  static constexpr int kStep = Shape::kRowsAtOnce * Shape::kPitch;
  /// The bits of `roles_`: one for each of its cells that is a constant, and then what it does.
  static constexpr unsigned kAllCells = (1U << (Shape::kOwnRows * kChunk<Cell>)) - 1;
  static constexpr unsigned kLoads = 1U << 30;
  static constexpr unsigned kFilters = 1U << 31;

  __device__ static int own_cell() { return threadIdx.x % Shape::kChunks * kChunk<Cell>; }

  const PillarProgram& program_;
  ChunkLoads<Cell, kStep> loads_;
  unsigned rows_[Shape::kOwnRows];
  unsigned roles_;
  int first_;
};

}  // namespace smemkit::cascade
