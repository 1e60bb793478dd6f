#pragma once

#include "engines/cascade/strip_key_sums.cuh"
#include "engines/cascade/strip_medians.cuh"
#include "engines/cascade/strip_rows.cuh"

// A thread's share of a strip's two passes. The whole warp makes each, once.
namespace smemkit::cascade {

/// Between the passes, lanes that read one column of many rows must not meet in a bank.
inline constexpr int kOddPitch = kStripCells + 1;

template <StripKernel kKernel, class Cell, int kRun, class Step>
__device__ __forceinline__ void run_line(Cell (&totals)[kRun], Line<Cell, Step> line,
                                         const StripProgram& program, const StripPass& pass) {
  if constexpr (kKernel == StripKernel::kKeySums)
    sum_keys(totals, line, program, pass);
  else
    filter_line(totals, line, program, pass);
}

/// A thread takes one column. Where a pass across follows, so do those of its halo.
template <class Cell, StripKernel kKernel>
class PassDown {
 public:
  __device__ PassDown(const StripProgram& program, const Leg& leg, Cell* results)
      : program_(program), leg_(leg) {
    target_ = {results + threadIdx.x, is_needed() && !is_constant_at(program.arrays.cols, col())};
  }

  /// The rows lie after the results.
  __device__ __forceinline__ void run(Cell* results_buffer) const {
    if (!target_.is_used()) {
      const uint64_t bits = program_.arrays.cols.constant_bits;
#pragma unroll 1
      for (int row = 0; program_.has_constants && is_needed() && row < kRun; ++row)
        results_buffer[row * kOddPitch + threadIdx.x] =
            with_same_bits<Cell>(kIsPair<Cell> ? (bits & 0xffff) * 0x10001 : bits);
      return;
    }
    Cell* const target = target_.get();
    const Cell* const rows = target + StripShape<Cell>::kResultCells;
    if constexpr (kHasOnlyMedians<kKernel>) {
      write_medians<kKernel>(target, rows, program_);
    } else {
      if constexpr (kIsKey<Cell> && kKernel == StripKernel::kGeneral) {
        if (program_.down.kind != StripPass::Kind::kChords)
          return write_medians<kKernel>(target, rows, program_);
      }
      Cell results[kRun];
      run_line<kKernel>(results, Line<Cell, Fixed<kStripCells>>{rows}, program_, program_.down);
      finish_and(program_.down.rounding, results, [&] {
        program_.has_across ? write<kOddPitch>(target, results) : write<kPitch>(target, results);
      });
    }
  }

 private:
  static constexpr int kRun = StripShape<Cell>::kRun;
  static constexpr int kPitch = StripShape<Cell>::kPitch;

  [[nodiscard]] __device__ int col() const {
    return leg_.cols.begin + threadIdx.x - (program_.has_across ? program_.arrays.cols.before : 0);
  }
  [[nodiscard]] __device__ bool is_needed() const {
    return col() < leg_.cols.end + (program_.has_across ? program_.arrays.cols.after : 0);
  }

  template <int kStep>
  __device__ __forceinline__ static void write(Cell* first, const Cell (&results)[kRun]) {
#pragma unroll
    for (int row = 0; row < kRun; ++row) first[row * kStep] = results[row];
  }

  const StripProgram& program_;
  const Leg& leg_;
  PinnedPlace<Cell> target_;  // None for a column that is a constant.
};

/// A thread takes a run of one channel of one row.
template <class Cell, StripKernel kKernel>
class PassAcross {
 public:
  __device__ PassAcross(const StripProgram& program, const Leg& leg, Cell* results)
      : program_(program) {
    const int row = threadIdx.x % kRun;
    int channel = threadIdx.x / kRun;
    const int first = program.runs_per_channel.split(channel) * kRun * channels() + channel;
    source_ = {results + row * kOddPitch + first, channel < channels() && first < leg.cols.size()};
  }

  /// The results replace the rows after a barrier, which the whole block must reach.
  __device__ __forceinline__ void run() const {
    Cell results[kRun];
    if (source_.is_used() && channels() == 1)
      run_line<kKernel>(results, Line<Cell, Fixed<1>>{source_.get()}, program_, program_.across);
    else if (source_.is_used())
      run_line<kKernel>(results, Line<Cell, int>{source_.get(), channels()}, program_,
                        program_.across);
    __syncthreads();
    if (!source_.is_used()) return;
    Cell* target = source_.get() + threadIdx.x % kRun * (StripShape<Cell>::kPitch - kOddPitch);
    finish_and(program_.across.rounding, results, [&] {
      if (channels() == 1) {
#pragma unroll
        for (int k = 0; k < kRun; k += kChunk<Cell>) write_chunk(target + k, results + k);
      } else {
#pragma unroll
        for (int k = 0; k < kRun; ++k) target[k * channels()] = results[k];
      }
    });
  }

 private:
  static constexpr int kRun = StripShape<Cell>::kRun;

  [[nodiscard]] __device__ int channels() const {
    return static_cast<int>(program_.arrays.channels.value());
  }

  const StripProgram& program_;
  PinnedPlace<Cell> source_;
};

}  // namespace smemkit::cascade
