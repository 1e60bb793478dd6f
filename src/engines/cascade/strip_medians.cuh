#pragma once

#include "engines/cascade/networks.cuh"
#include "engines/cascade/strip_rows.cuh"

// The medians of a batch of rows, in a thread's column of a strip.
namespace smemkit::cascade {

template <int kSide, class Key>
__device__ __forceinline__ void write_square_medians(Key* target, const Key* first,
                                                     const StripProgram& program) {
  using Shape = StripShape<Key>;
  const auto channels = static_cast<int>(program.arrays.channels.value());
  const Key* columns[kSide];
#pragma unroll
  for (int k = 0; k < kSide; ++k)
    columns[k] = first + program.down.first_chord.offset + k * channels;
  if constexpr (kSide == 3) {
    Key medians[Shape::kRun];
    find_3x3_medians(medians, columns, kStripCells, program.has_missing);
#pragma unroll
    for (int row = 0; row < Shape::kRun; ++row) target[row * Shape::kPitch] = medians[row];
  } else {
    write_box_medians<kSide>(target, Shape::kPitch, columns, kStripCells, Shape::kRun,
                             program.has_missing);
  }
}

/// For `kLeast` to `kMost` taps. Keys that are by turns above and below all others fill the network
/// up, and leave the median as it is.
template <int kLeast, int kMost, class Key>
__device__ __forceinline__ void write_tap_medians(Key* target, const Key* first,
                                                  const StripProgram& program) {
  using Shape = StripShape<Key>;
  const uint64_t not_missing = program.has_missing ? (kIsPair<Key> ? 0x10001 : 1) : 0;
  const auto above = with_same_bits<Key>(operators::kMissing<uint64_t> - not_missing);
  Keys<Key, kMost> keys;
#pragma unroll
  for (int k = kLeast; k < kMost; ++k) keys.at[k] = k % 2 == 0 ? above : Key{};
#pragma unroll(kMost <= 9 ? 2 : 1)
  for (int row = 0; row < Shape::kRun; ++row, first += kStripCells) {
#pragma unroll
    for (int k = 0; k < kMost; ++k) {
      if (k < kLeast || k < program.down.end_chord) keys.at[k] = first[program.chords[k].offset];
    }
    target[row * Shape::kPitch] = median_of(keys, program.has_missing);
  }
}

/// Has what `square_median_kernel` and `tap_median_kernel` give to this kernel.
template <StripKernel kKernel, class Key>
__device__ __forceinline__ void write_medians(Key* target, const Key* first,
                                              const StripProgram& program) {
  const bool is_square = program.down.kind == StripPass::Kind::kSquareMedian;
  const int side = program.down.first_chord.length;
  const int taps = program.down.end_chord;
  if constexpr (kKernel == StripKernel::kGeneral) {
    if (is_square) return write_square_medians<3>(target, first, program);
    if (taps <= 5) return write_tap_medians<2, 5>(target, first, program);
    write_tap_medians<6, 9>(target, first, program);
  } else if constexpr (kKernel == StripKernel::kSmallMedians) {
    if constexpr (sizeof(Key) == 4) {
      if (!is_square && taps <= 15) return write_tap_medians<10, 15>(target, first, program);
      if (!is_square) return write_tap_medians<16, 25>(target, first, program);
    }
    if (side == 5) return write_square_medians<5>(target, first, program);
    write_square_medians<4>(target, first, program);
  } else if constexpr (kKernel == StripKernel::kMedians) {
    if (side == 7) return write_square_medians<7>(target, first, program);
    write_square_medians<6>(target, first, program);
  } else {
    if (!is_square && taps <= 35) return write_tap_medians<26, 35>(target, first, program);
    if (!is_square) return write_tap_medians<36, 49>(target, first, program);
    if (side == 8) return write_square_medians<8>(target, first, program);
    write_square_medians<9>(target, first, program);
  }
}

}  // namespace smemkit::cascade
