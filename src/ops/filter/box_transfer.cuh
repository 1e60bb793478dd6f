#pragma once

#include "ops/filter/box_program.hpp"
#include "ops/filter/values.cuh"
#include "smemkit/device/async_copy.cuh"

namespace smemkit {

/// In a table of rows: one that holds the constant, or that must not be stored.
inline constexpr int64_t kNoRow = INT64_MIN;

/// Lists each row's offset in the array, with the boundary mode applied.
__device__ __forceinline__ void list_rows(int64_t* table, const BoxProgram& program,
                                          const BoxTransfer& box, Mode mode) {
#pragma unroll 1
  for (int row = threadIdx.x; row < box.rows; row += blockDim.x) {
    int64_t tiles = program.tile_counts[0].divide(blockIdx.x);
    int rest = row;
    int64_t offset = 0;
    bool exists = true;
#pragma unroll 1
    for (int k = 1; k < program.rank; ++k) {
      const BoxAxis& axis = box.axes[k];
      const int64_t tile = program.tile_counts[k].remainder(tiles);
      tiles = program.tile_counts[k].divide(tiles);
      const int64_t index =
          source_index(tile * axis.step + axis.shift + axis.size.split(rest), axis.extent, mode);
      exists = exists && index >= 0;
      offset += index * axis.stride;
    }
    table[box.first_table_row + row] = exists ? offset : kNoRow;
  }
}

/// Fills a box of `Acc` from an array of `In`. Complete after `wait_copies()` and a barrier.
template <class Acc, class In>
class BoxLoader {
 public:
  __device__ BoxLoader(const BoxProgram& program, const BoxTransfer& box, const int64_t* table, Acc* cells)
      : box_(box),
        rows_(table + box.first_table_row),
        cells_(cells),
        data_(static_cast<const In*>(box.data)),
        start_(program.tile_counts[0].remainder(blockIdx.x) * box.axes[0].step + box.axes[0].shift),
        first_value_(start_ * box.group.value() - box.lead),
        mode_(program.mode),
        cval_(static_cast<Acc>(program.cval)) {
    if (!box.contiguous) return;
    const auto within_row = [&](int64_t value, int64_t least) {
      return static_cast<int>(max(least, min(value, int64_t{box.chunks_per_row.value()} * kChunk))) & -kChunk;
    };
    inside_begin_ = within_row(kChunk - 1 - first_value_, 0);
    inside_end_ = within_row(box.axes[0].extent * box.group.value() - first_value_, inside_begin_);
  }

  __device__ __forceinline__ void load() const {
    if (kSameType && box_.aligned) {
      copy_chunks();
    } else if (inside_end_ > inside_begin_) {
      convert_chunks();
    }
    load_edges();
  }

 private:
  static constexpr bool kSameType = std::is_same_v<In, Acc>;
  static constexpr int kChunk = 16 / sizeof(Acc);
  // Loads that a thread has in flight where they pass through registers.
  static constexpr int kBatch = 4;
  using Values = Pack<Acc, kChunk>;
  using Raw = Pack<In, kChunk>;

  /// `from` is null for the constant, and `cell` negative where there is nothing to do.
  struct Move {
    int cell;
    const In* from;
  };

  [[nodiscard]] __device__ int chunk_count() const { return box_.rows * box_.chunks_per_row.value(); }

  [[nodiscard]] __device__ __forceinline__ Move chunk_move(int index) const {
    int row = index;
    const int col = box_.chunks_per_row.split(row) * kChunk;
    if (row >= box_.rows || col < inside_begin_ || col >= inside_end_) return {-1, nullptr};
    const int64_t offset = rows_[row];
    return {row * box_.pitch + col, offset == kNoRow ? nullptr : data_ + first_value_ + col + offset};
  }

  __device__ __forceinline__ void fill_chunk(int cell) const {
    Values values;
    for (Acc& value : values.at) value = cval_;
    *reinterpret_cast<Values*>(cells_ + cell) = values;
  }

  __device__ __forceinline__ void copy_chunks() const {
#pragma unroll 2
    for (int index = threadIdx.x; index < chunk_count(); index += blockDim.x) {
      const Move move = chunk_move(index);
      if (move.from != nullptr) {
        device::copy_async<16>(cells_ + move.cell, move.from);
      } else if (move.cell >= 0) {
        fill_chunk(move.cell);
      }
    }
  }

  __device__ __forceinline__ void convert_chunks() const {
#pragma unroll 1
    for (int first = threadIdx.x; first < chunk_count(); first += kBatch * blockDim.x) {
      Raw raw[kBatch] = {};
      int cells[kBatch];
#pragma unroll
      for (int k = 0; k < kBatch; ++k) {
        const Move move = chunk_move(first + k * blockDim.x);
        cells[k] = move.from == nullptr ? -1 : move.cell;
        if (move.from == nullptr) {
          if (move.cell >= 0) fill_chunk(move.cell);
        } else {
#pragma unroll
          for (int j = 0; j < kChunk; ++j) raw[k].at[j] = move.from[j];
        }
      }
#pragma unroll
      for (int k = 0; k < kBatch; ++k) {
        Values values;
#pragma unroll
        for (int j = 0; j < kChunk; ++j) values.at[j] = static_cast<Acc>(raw[k].at[j]);
        if (cells[k] >= 0) *reinterpret_cast<Values*>(cells_ + cells[k]) = values;
      }
    }
  }

  /// Loads the columns that no whole chunk inside the array covers, one value at a time.
  __device__ __forceinline__ void load_edges() const {
    const int width = box_.axes[0].size.value() * box_.group.value();
    const int left = min(max(inside_begin_ - box_.lead, 0), width);
    const int right_begin = min(max(inside_end_ - box_.lead, left), width);
    const int count = left + width - right_begin;
    if (count == 0) return;
    const SmallDivisor per_row(count);
#pragma unroll 1
    for (int index = threadIdx.x; index < box_.rows * count; index += blockDim.x) {
      int row = index;
      int col = per_row.split(row);
      if (col >= left) col += right_begin - left;
      Acc& cell = cells_[row * box_.pitch + box_.lead + col];
      const int member = box_.group.split(col);
      const int64_t along = source_index(start_ + col, box_.axes[0].extent, mode_);
      const int64_t offset = rows_[row];
      if (along < 0 || offset == kNoRow) {
        cell = cval_;
        continue;
      }
      const In& value = data_[offset + along * box_.axes[0].stride + member * box_.group_stride];
      if constexpr (kSameType) {
        device::copy_async<sizeof(Acc)>(&cell, &value);
      } else {
        cell = static_cast<Acc>(value);
      }
    }
  }

  const BoxTransfer& box_;
  const int64_t* rows_;
  Acc* cells_;
  const In* data_;
  int64_t start_;        // Of the box, along its rows.
  int64_t first_value_;  // The same in values, and counting the lead.
  Mode mode_;
  Acc cval_;
  // The columns that whole chunks inside the array cover.
  int inside_begin_ = 0;
  int inside_end_ = 0;
};

/// Divides, converts and writes the part of a box that lies inside the output.
template <class Out, class Acc>
__device__ __forceinline__ void store_box(const BoxProgram& program, const int64_t* table, const Acc* cells) {
  constexpr int kChunk = 16 / sizeof(Acc);
  const BoxTransfer& box = program.store;
  const BoxAxis& along = box.axes[0];
  const Averager<Acc> average(program.divisor);
  const int64_t start = program.tile_counts[0].remainder(blockIdx.x) * along.step;
  const int width = static_cast<int>(min(along.extent - start, int64_t{along.step})) * box.group.value();
  Out* data = static_cast<Out*>(box.data) + start * along.stride;
#pragma unroll 1
  for (int index = threadIdx.x; index < box.rows * box.chunks_per_row.value(); index += blockDim.x) {
    int row = index;
    int col = box.chunks_per_row.split(row) * kChunk;
    const int64_t offset = table[box.first_table_row + row];
    if (offset == kNoRow) continue;
    Out* to = data + offset;
    const Acc* from = cells + row * box.pitch;
    // Chunks follow the output's alignment: a sector written in pieces costs more than a conflict.
    if (box.contiguous) col -= static_cast<int>(reinterpret_cast<uintptr_t>(to) / sizeof(Out) % kChunk);

    if (box.contiguous && col >= 0 && col + kChunk <= width) {
      Pack<Acc, kChunk> sums;
      if (col % kChunk == 0) {
        sums = *reinterpret_cast<const Pack<Acc, kChunk>*>(from + col);
      } else {
#pragma unroll
        for (int k = 0; k < kChunk; ++k) sums.at[k] = from[col + k];
      }
      Pack<Out, kChunk> results;
#pragma unroll
      for (int k = 0; k < kChunk; ++k) results.at[k] = static_cast<Out>(average(sums.at[k]));
      store_pack(to + col, results);
      continue;
    }
#pragma unroll 1
    for (int value = max(col, 0); value < min(col + kChunk, width); ++value) {
      int element = value;
      const int member = box.group.split(element);
      to[element * along.stride + member * box.group_stride] = static_cast<Out>(average(from[value]));
    }
  }
}

}  // namespace smemkit
