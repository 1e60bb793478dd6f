#pragma once

#include "engines/cascade/pillar_planes.cuh"

namespace smemkit::cascade {

/// A thread's patch of results is a chunk in each of so many rows.
inline constexpr int kPatchRows = 2;

/// A thread's totals in the planes about the one in shared memory.
template <class Cell, int kReach>
class PlaneTotals {
 public:
  static constexpr int kWidth = kChunk<Cell>;
  static constexpr int kCells = kPatchRows * kWidth;
  using Patch = Cell[kCells];

  __device__ explicit PlaneTotals(const PillarProgram& program) : program_(program) {
#pragma unroll
    for (Patch& plane : totals_) clear(plane);
  }

  /// Moves on to the next plane, in which `first` is the cell of the thread's first result. A
  /// separable filter gives each plane the same. A star gives the others just its own cells.
  template <bool kSkipsZeros>
  __device__ __forceinline__ void add_plane(const Cell* first) {
    Cell column[(kPatchRows + 2 * kReach) * kWidth];
#pragma unroll
    for (int row = 0; row < kPatchRows + 2 * kReach; ++row)
      read_chunk(column + row * kWidth, first + (row - kReach) * kPitch);
    Patch filtered;
    clear(filtered);
#pragma unroll
    for (int tap = 0; tap < kTaps; ++tap)
      add_tap<kSkipsZeros, kCells>(filtered, program_.down_columns[kFirstTap + tap],
                                   column + tap * kWidth);
    if (program_.is_separable) return move_on<kSkipsZeros>(filtered, filtered);
#pragma unroll
    for (int row = 0; row < kPatchRows; ++row)
      add_along_row<kReach, kSkipsZeros, /*kHasCentre=*/false>(filtered + row * kWidth,
                                                               first + row * kPitch, program_);
    move_on<kSkipsZeros>(filtered, column + kReach * kWidth);
  }

  /// The results of the plane that is `kReach` behind.
  [[nodiscard]] __device__ const Patch& done() const { return totals_[kTaps - 1]; }

 private:
  static constexpr int kPitch = PillarShape<Cell>::kPitch;
  static constexpr int kTaps = 2 * kReach + 1;
  static constexpr int kFirstTap = kPillarRadius - kReach;

  /// Each multiplication also moves a total on.
  template <bool kSkipsZeros>
  __device__ __forceinline__ void move_on(const Cell* for_own_plane, const Cell* for_others) {
#pragma unroll
    for (int tap = kTaps - 1; tap >= 0; --tap) {
      const auto weight = with_same_bits<Cell>(program_.through_planes[kFirstTap + tap]);
      const Cell* cells = tap == kReach ? for_own_plane : for_others;
      const auto before = [&](int k) { return tap == 0 ? identity<Cell>() : totals_[tap - 1][k]; };
      if (kSkipsZeros && weight == 0) {
#pragma unroll
        for (int k = 0; k < kCells; ++k) totals_[tap][k] = before(k);
      } else {
#pragma unroll
        for (int k = 0; k < kCells; ++k) totals_[tap][k] = accumulate(before(k), cells[k], weight);
      }
    }
  }

  const PillarProgram& program_;
  /// By the tap that the newest plane is to them.
  Patch totals_[kTaps];
};

}  // namespace smemkit::cascade
