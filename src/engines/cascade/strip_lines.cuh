#pragma once

#include "engines/cascade/strip.hpp"
#include "engines/cascade/totals.cuh"

// A thread's run of results along a line of cells. Each cell is read once for each chord.
namespace smemkit::cascade {

template <int kCells>
struct Fixed {
  __device__ constexpr operator int() const { return kCells; }
};

/// Cells in shared memory. A `Fixed` step costs no instructions.
template <class Cell, class Step>
struct Line {
  const Cell* first;
  Step step;

  __device__ __forceinline__ Cell operator[](int k) const { return first[k * step]; }
  [[nodiscard]] __device__ __forceinline__ Line from(int k) const {
    return {first + k * step, step};
  }
};

template <class Cell, int kRun, class Step>
__device__ __forceinline__ void add_chord(Cell (&totals)[kRun], Line<Cell, Step> line, int length,
                                          const Cell* weights) {
  Cell cells[kRun + kMostChordTaps - 1];
  const Cell first_weight = weight_at(weights, 0);
#pragma unroll
  for (int k = 0; k < kRun; ++k) cells[k] = line[k];
#pragma unroll
  for (int k = 0; k < kRun; ++k) totals[k] = accumulate(totals[k], cells[k], first_weight);
#pragma unroll
  for (int tap = 1; tap < kMostChordTaps; tap += 2) {
    if (tap == length) return;
    Pack<Cell, 2> pair{};
    if constexpr (kHasWeights<Cell>) pair = load_pack<2>(weights + tap);
    cells[kRun - 1 + tap] = line[kRun - 1 + tap];
    cells[kRun + tap] = line[kRun + tap];
#pragma unroll
    for (int k = 0; k < kRun; ++k) {
      totals[k] = accumulate(accumulate(totals[k], cells[k + tap], pair.at[0]), cells[k + tap + 1],
                             pair.at[1]);
    }
  }
}

/// Each window is a suffix of the run's own cells, a middle that all share, and a prefix of the
/// rest.
template <class Cell, int kRun, class Step>
__device__ __forceinline__ void add_box(Cell (&totals)[kRun], Line<Cell, Step> line, int length) {
  Cell total = identity<Cell>();
#pragma unroll 8
  for (int k = kRun; k < length - 1; ++k) total = accumulate(total, line[k]);
#pragma unroll
  for (int k = kRun - 1; k >= 0; --k) {
    total = accumulate(total, line[k]);
    totals[k] = accumulate(totals[k], total);
  }
  total = identity<Cell>();
  const Line<Cell, Step> rest = line.from(length - 1);
#pragma unroll
  for (int k = 0; k < kRun; ++k) {
    total = accumulate(total, rest[k]);
    totals[k] = accumulate(totals[k], total);
  }
}

/// Nothing is fused, so the sums have the bits of the CPU's.
__device__ __forceinline__ double add_pair(double sum, double left, double right, double mirror,
                                           double weight) {
  return __dadd_rn(sum, __dmul_rn(fma(mirror, right, left), weight));
}

/// Holds all the windows in registers, if their radius is up to `kRadius`. Returns whether it is.
template <int kRadius, int kRun, class Step>
__device__ __forceinline__ bool sum_few_pairs(double (&sums)[kRun], Line<double, Step> line,
                                              int length, const double* weights, double mirror) {
  if constexpr (kRadius == 0) {
    return false;
  } else {
    if (length != 2 * kRadius + 1)
      return sum_few_pairs<kRadius - 1>(sums, line, length, weights, mirror);
    double cells[kRun + 2 * kRadius];
#pragma unroll
    for (int k = 0; k < kRun + 2 * kRadius; ++k) cells[k] = line[k];
#pragma unroll
    for (int k = 0; k < kRun; ++k) {
      sums[k] = __dmul_rn(cells[k + kRadius], weights[kRadius]);
#pragma unroll
      for (int tap = 0; tap < kRadius; ++tap)
        sums[k] =
            add_pair(sums[k], cells[k + tap], cells[k + 2 * kRadius - tap], mirror, weights[tap]);
    }
    return true;
  }
}

/// Two runs of cells move towards each other from the window's ends.
template <int kRun, class Numbers>
__device__ __forceinline__ void sum_pairs(double (&sums)[kRun], Numbers line, int length,
                                          const double* weights, double mirror) {
  const int radius = length / 2;
  const Numbers middle = line.from(radius);
  Numbers end = line.from(length - 1);
  double left[kRun];
  double right[kRun];
#pragma unroll
  for (int k = 0; k < kRun; ++k) sums[k] = __dmul_rn(middle[k], weights[radius]);
#pragma unroll
  for (int k = 1; k < kRun; ++k) {
    left[k - 1] = line[k - 1];
    right[k] = end[k];
  }
#pragma unroll 1
  for (int pairs = radius;; pairs -= kRun) {
#pragma unroll
    for (int turn = 0; turn < kRun; ++turn) {
      if (turn == pairs) return;
      left[(turn + kRun - 1) % kRun] = line[turn + kRun - 1];
      right[(kRun - turn) % kRun] = end[-turn];
#pragma unroll
      for (int k = 0; k < kRun; ++k) {
        sums[k] = add_pair(sums[k], left[(k + turn) % kRun], right[(k + kRun - turn) % kRun],
                           mirror, weights[turn]);
      }
    }
    line = line.from(kRun);
    end = end.from(-kRun);
    weights += kRun;
  }
}

/// The totals of a pass whose chords are offsets from the line.
template <class Cell, int kRun, class Step>
__device__ __forceinline__ void filter_line(Cell (&totals)[kRun], Line<Cell, Step> line,
                                            const StripProgram& program, const StripPass& pass) {
  const auto* weights = reinterpret_cast<const Cell*>(program.weights);
  StripChord chord = pass.first_chord;
  if constexpr (std::is_same_v<Cell, double>) {
    if (pass.kind == StripPass::Kind::kPairs) {
      line.first += chord.offset;
      weights += chord.first_weight;
      if (!sum_few_pairs<4>(totals, line, chord.length, weights, pass.mirror))
        sum_pairs(totals, line, chord.length, weights, pass.mirror);
      return;
    }
  }
  clear(totals);
#pragma unroll 1
  for (int next = pass.other_chords;; chord = program.chords[next++]) {
    const Line<Cell, Step> cells{line.first + chord.offset, line.step};
    if (chord.length < 0)
      add_box(totals, cells, -chord.length);
    else
      add_chord(totals, cells, chord.length, weights + chord.first_weight);
    if (next == pass.end_chord) return;
  }
}

}  // namespace smemkit::cascade
