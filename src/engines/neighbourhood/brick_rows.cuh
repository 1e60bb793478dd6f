#pragma once

#include "engines/common/arithmetic.hpp"
#include "engines/neighbourhood/brick.hpp"
#include "engines/neighbourhood/run_places.cuh"
#include "engines/neighbourhood/values.cuh"
#include "smemkit/device/async_copy.cuh"

// A brick's rows move element by element, so that their alignment does not matter.
namespace smemkit {

/// The address of element 0 of a row of this block's brick in the array, or null if it has none.
__device__ __forceinline__ char* brick_row(const BrickJob& job, const BrickJob::Side& side,
                                           Mode mode, int row) {
  int64_t brick = job.axes[0].tiles.divide(blockIdx.x);
  char* address = side.data;
  bool is_inside = true;
#pragma unroll 1
  for (int k = 1; k < job.rank; ++k) {
    const BrickJob::TileAxis& axis = job.axes[k];
    const int64_t start = axis.tiles.remainder(brick) * axis.step + side.axes[k].shift;
    brick = axis.tiles.divide(brick);
    const int64_t index = source_index(start + side.axes[k].size.split(row), axis.extent, mode);
    is_inside = is_inside && index >= 0;
    address += index * side.axes[k].stride_bytes;
  }
  return is_inside ? address : nullptr;
}

/// Asks for the whole chunks of an input row, so that only the first of a thread's loads waits for
/// memory. That gains a tenth on an H100.
__device__ __forceinline__ void prefetch_brick_row(const BrickJob& job, const char* row) {
  if (row == nullptr) return;
  const BrickJob::TileAxis& axis = job.axes[0];
  const int64_t start = axis.tiles.remainder(blockIdx.x) * axis.step + job.in.axes[0].shift;
  const auto address_at = [&](int64_t position) {
    return row + position * job.in.axes[0].stride_bytes;
  };
  const char* first = address_at(max(start, int64_t{0}));
  first += -reinterpret_cast<uintptr_t>(first) % 16;
  const auto bytes = address_at(min(start + job.in.axes[0].size.value(), axis.extent)) - first;
  if (bytes >= 16) device::prefetch_to_l2(first, static_cast<int>(bytes) & -16);
}

/// One side of this block's brick. Of the columns that lie inside the array, a thread takes
/// `kBatch` at once, which are spread over a row so that the lanes' lie side by side.
class BrickRows {
 public:
  __device__ BrickRows(const BrickJob& job, const BrickJob::Side& side, char* const* rows,
                       float* cells)
      : job_(job), side_(side), rows_(rows), cells_(cells + side.first_cell) {
    const BrickJob::TileAxis& axis = job.axes[0];
    start_ = axis.tiles.remainder(blockIdx.x) * axis.step + side.axes[0].shift;
    const int64_t end = min(axis.extent - start_, int64_t{side.axes[0].size.value()});
    first_col_ = static_cast<int>(max(-start_, int64_t{0})) * job.group.value();
    cols_ = static_cast<int>(end) * job.group.value() - first_col_;
  }

  template <class In>
  __device__ __forceinline__ void load() const {
    const int batched = has_batches() ? cols_ : 0;
    if (batched > 0) load_batches<In>();
    const int others = side_.axes[0].size.value() * job_.group.value() - batched;
    if (others == 0) return;
    const SmallDivisor per_row(others);
#pragma unroll 1
    for (int index = threadIdx.x; index < side_.rows * others; index += kBrickThreads) {
      int row = index;
      int col = per_row.split(row);
      if (col >= first_col_) col += batched;
      float& cell = cells_[row * side_.pitch + col];
      const int member = job_.group.split(col);
      const int64_t along = source_index(start_ + col, job_.axes[0].extent, job_.mode);
      const auto* from = reinterpret_cast<const In*>(rows_[row]);
      cell = from == nullptr || along < 0
                 ? job_.cval
                 : static_cast<float>(as_global(from)[along * job_.group.value() + member]);
    }
  }

  template <class Out>
  __device__ __forceinline__ void store() const {
    if (has_batches()) return store_batches<Out, kBatch>();
    store_batches<Out, 1>();
  }

 private:
  static constexpr int kBatch = 8;
  static constexpr int kBatchesInFlight = 2;

  /// Only the last element of a batch may then lie past the row.
  [[nodiscard]] __device__ bool has_batches() const { return cols_ >= kBatch * (kBatch - 1); }

  template <class T>
  [[nodiscard]] __device__ int64_t skipped_bytes() const {
    return (start_ * job_.group.value() + first_col_) * int64_t{sizeof(T)};
  }

  template <class In>
  __device__ __forceinline__ void load_batches() const {
    const SmallDivisor per_row(ceil_div(cols_, kBatch));
    const int spacing = per_row.value();
    const int whole_batches = cols_ - (kBatch - 1) * spacing;
    const int count = side_.rows * spacing;
    const int64_t skipped = skipped_bytes<In>();
    const SharedAddress cells(cells_ + first_col_);
    const auto target_of = [&](int first_bytes, int k) {
      return reinterpret_cast<float*>(cells.plus(first_bytes + k * spacing * 4));
    };
#pragma unroll 1
    for (int first = threadIdx.x; first < count; first += kBatchesInFlight * kBrickThreads) {
      In raw[kBatchesInFlight][kBatch];
      int targets[kBatchesInFlight];
      bool is_constant[kBatchesInFlight];
      bool is_whole[kBatchesInFlight];
#pragma unroll
      for (int turn = 0; turn < kBatchesInFlight; ++turn) {
        int row = min(first + turn * kBrickThreads, count - 1);
        const int col = per_row.split(row);
        targets[turn] = (row * side_.pitch + col) * 4;
        is_constant[turn] = rows_[row] == nullptr;
        is_whole[turn] = col < whole_batches;
        // A load that is not needed repeats another, so that none has a condition.
        const char* from =
            (is_constant[turn] ? side_.data : rows_[row]) + skipped + col * sizeof(In);
#pragma unroll
        for (int k = 0; k < kBatch; ++k) {
          const int step = k < kBatch - 1 || is_whole[turn] ? spacing : 0;
          raw[turn][k] = *element_at<In>(from, step, k * sizeof(In));
        }
      }
#pragma unroll
      for (int turn = 0; turn < kBatchesInFlight; ++turn) {
        if (first + turn * kBrickThreads >= count) break;
        if (is_constant[turn]) {
#pragma unroll 1
          for (int k = is_whole[turn] ? kBatch : kBatch - 1; k-- > 0;)
            *target_of(targets[turn], k) = job_.cval;
          continue;
        }
#pragma unroll
        for (int k = 0; k < kBatch; ++k) {
          if (k < kBatch - 1 || is_whole[turn])
            *target_of(targets[turn], k) = converted<float>(raw[turn][k]);
        }
      }
    }
  }

  template <class Out, int kCount>
  __device__ __forceinline__ void store_batches() const {
    const SmallDivisor per_row(ceil_div(cols_, kCount));
    const int spacing = per_row.value();
    const int whole_batches = cols_ - (kCount - 1) * spacing;
    const int64_t skipped = skipped_bytes<Out>();
#pragma unroll 1
    for (int index = threadIdx.x; index < side_.rows * spacing; index += kBrickThreads) {
      int row = index;
      const int col = per_row.split(row);
      if (rows_[row] == nullptr) continue;
      const float* from = cells_ + row * side_.pitch + col;
      const char* to = rows_[row] + skipped + col * sizeof(Out);
      Pack<float, kCount> sums{};
#pragma unroll
      for (int k = 0; k < kCount; ++k) {
        if (k < kCount - 1 || col < whole_batches) sums.at[k] = from[k * spacing];
      }
      const auto results = to_results<Out>(sums, job_.divisor, job_.inverse);
#pragma unroll
      for (int k = 0; k < kCount; ++k) {
        if (k < kCount - 1 || col < whole_batches)
          *element_at<Out>(to, spacing, k * sizeof(Out)) = results.at[k];
      }
    }
  }

  const BrickJob& job_;
  const BrickJob::Side& side_;
  char* const* rows_;
  float* cells_;
  int64_t start_;  ///< Along the axis that cuts the rows.
  int first_col_;
  int cols_;
};

}  // namespace smemkit
