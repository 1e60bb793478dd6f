#pragma once

#include "engines/common/transfers.cuh"
#include "engines/neighbourhood/box_program.hpp"
#include "engines/neighbourhood/values.cuh"
#include "smemkit/device/async_copy.cuh"

namespace smemkit {

/// Where this block's box starts along its rows.
__device__ __forceinline__ int64_t row_start(const BoxProgram& program, const BoxTransfer& box) {
  return program.tile_counts[0].remainder(blockIdx.x) * box.axes[0].step + box.axes[0].shift;
}

/// Lists where in the array each row of the box comes from, with the boundary mode applied: the
/// address of the row's element 0, or null for a row of the constant.
__device__ __forceinline__ void list_rows(char** table, const BoxProgram& program,
                                          const BoxTransfer& box, Mode mode) {
  if (threadIdx.x >= box.rows) return;
  char** rows = table + box.first_table_row;
  int64_t tiles = program.tile_counts[0].divide(blockIdx.x);
  if (program.rank == 1) rows[0] = static_cast<char*>(box.data);
#pragma unroll 1
  for (int k = 1; k < program.rank; ++k) {
    const BoxAxis& axis = box.axes[k];
    const int64_t start = program.tile_counts[k].remainder(tiles) * axis.step + axis.shift;
    tiles = program.tile_counts[k].divide(tiles);
#pragma unroll 1
    for (int row = threadIdx.x; row < box.rows; row += blockDim.x) {
      int rest = axis.rows_per_step.divide(row);
      const int64_t index = source_index(start + axis.size.split(rest), axis.extent, mode);
      char* address = k == 1 ? static_cast<char*>(box.data) : rows[row];
      rows[row] = index < 0 || address == nullptr ? nullptr : address + index * axis.stride_bytes;
    }
  }
}

/// Fills a box of `Acc` from an array of `In`. Complete after `wait_copies()` and a barrier.
template <class Acc, class In>
class BoxLoader {
 public:
  __device__ BoxLoader(const BoxProgram& program, const BoxTransfer& box, char* const* table,
                       Acc* cells)
      : box_(box),
        rows_(table + box.first_table_row),
        cells_(cells),
        start_(row_start(program, box)),
        program_(program) {}

  /// Whole chunks inside the array move together, and the columns around them one by one.
  __device__ __forceinline__ void load() const {
    const int64_t first_value = start_ * box_.group.value() - box_.lead;
    const int64_t values_left = box_.axes[0].extent * box_.group.value() - first_value;
    SmallDivisor chunks = box_.chunks_per_row;
    int begin = 0;
    int end = box_.contiguous ? chunks.value() * kChunk : 0;
    const bool on_edge = !box_.contiguous || first_value < 0 || values_left < end;
    if (on_edge) {
      begin =
          static_cast<int>(max(int64_t{0}, min(kChunk - 1 - first_value, int64_t{end}))) & -kChunk;
      end = static_cast<int>(max(int64_t{begin}, min(values_left, int64_t{end}))) & -kChunk;
      chunks = SmallDivisor(max((end - begin) / kChunk, 1));
    }
    if (end > begin) {
      const int64_t skipped_bytes = (first_value + begin) * int64_t{sizeof(In)};
      if (kSameType && box_.aligned) {
        copy_chunks(cells_ + begin, skipped_bytes, chunks);
      } else if (box_.aligned) {
        convert_chunks<true>(cells_ + begin, skipped_bytes, chunks);
      } else {
        convert_chunks<false>(cells_ + begin, skipped_bytes, chunks);
      }
      if (program_.mode == Mode::kConstant) fill_constant_rows(cells_ + begin, chunks);
    }
    if (on_edge) load_columns_outside(begin - box_.lead, end - box_.lead);
  }

 private:
  static constexpr bool kSameType = std::is_same_v<In, Acc>;
  static constexpr int kChunk = 16 / sizeof(Acc);
  // Loads that a thread has in flight where they pass through registers.
  static constexpr int kLoadsInFlight = 4;
  using Values = Pack<Acc, kChunk>;

  __device__ __forceinline__ void copy_chunks(Acc* cells, int64_t skipped_bytes,
                                              SmallDivisor chunks) const {
    const int count = box_.rows * chunks.value();
    const int pitch = box_.pitch;
#pragma unroll 2
    for (int index = threadIdx.x; index < count; index += blockDim.x) {
      int row = index;
      const unsigned chunk = chunks.split(row);
      const char* from = rows_[row];
      if (from != nullptr)
        device::copy_async<16>(cells + row * pitch + chunk * kChunk,
                               from + skipped_bytes + chunk * 16U);
    }
  }

  template <bool kAligned>
  __device__ __forceinline__ void convert_chunks(Acc* cells, int64_t skipped_bytes,
                                                 SmallDivisor chunks) const {
    const int count = box_.rows * chunks.value();
    const int pitch = box_.pitch;
    constexpr int kBatch = kAligned && sizeof(In) * kChunk <= 8 ? 7 : kLoadsInFlight;
#pragma unroll 1
    for (int first = threadIdx.x; first < count; first += kBatch * blockDim.x) {
      Pack<In, kChunk> raw[kBatch] = {};
      int targets[kBatch];
#pragma unroll
      for (int k = 0; k < kBatch; ++k) {
        int row = first + k * blockDim.x;
        const unsigned col = chunks.split(row) * kChunk;
        const char* address = row < box_.rows ? rows_[row] : nullptr;
        targets[k] = address == nullptr ? -1 : row * pitch + static_cast<int>(col);
        if (address == nullptr) continue;
        const In* from = reinterpret_cast<const In*>(as_global(address) + skipped_bytes) + col;
        if constexpr (kAligned) {
          raw[k] = load_pack<kChunk>(from);
        } else {
#pragma unroll
          for (int j = 0; j < kChunk; ++j) raw[k].at[j] = from[j];
        }
      }
#pragma unroll
      for (int k = 0; k < kBatch; ++k) {
        if (targets[k] < 0) continue;
        Values values;
#pragma unroll
        for (int j = 0; j < kChunk; ++j) values.at[j] = static_cast<Acc>(raw[k].at[j]);
        *reinterpret_cast<Values*>(cells + targets[k]) = values;
      }
    }
  }

  __device__ __forceinline__ void fill_constant_rows(Acc* cells, SmallDivisor chunks) const {
    Values values;
    for (Acc& value : values.at) value = static_cast<Acc>(program_.cval);
#pragma unroll 1
    for (int row = threadIdx.x / 8; row < box_.rows; row += blockDim.x / 8) {
      if (rows_[row] != nullptr) continue;
#pragma unroll 1
      for (int chunk = threadIdx.x % 8; chunk < chunks.value(); chunk += 8) {
        reinterpret_cast<Values*>(cells + row * box_.pitch)[chunk] = values;
      }
    }
  }

  /// A thread keeps to one column, so that it applies the boundary mode once.
  __device__ __forceinline__ void load_columns_outside(int begin, int end) const {
    const int width = box_.axes[0].size.value() * box_.group.value();
    const int left = min(max(begin, 0), width);
    const int right_begin = min(max(end, left), width);
    const int count = left + width - right_begin;
    if (count == 0) return;
    const SmallDivisor lanes(min(count, static_cast<int>(blockDim.x)));
    const int rows_at_once = lanes.divide(blockDim.x);
    const int pitch = box_.pitch;
    const auto cval = static_cast<Acc>(program_.cval);
    int first_row = threadIdx.x;
    int index = lanes.split(first_row);
    if (first_row >= rows_at_once) return;
    if (!kSameType && box_.rows == 1) return load_line_outside(left, right_begin, count);
#pragma unroll 1
    for (; index < count; index += lanes.value()) {
      int col = index < left ? index : index + right_begin - left;
      Acc* cells = cells_ + box_.lead + col;
      const int member = box_.group.split(col);
      const int64_t along = source_index(start_ + col, box_.axes[0].extent, program_.mode);
      const int64_t skipped_bytes =
          along * box_.axes[0].stride_bytes + member * box_.group_stride_bytes;
      constexpr int kRows = kSameType ? 1 : kLoadsInFlight;
#pragma unroll 1
      for (int first = first_row; first < box_.rows; first += kRows * rows_at_once) {
        In raw[kRows] = {};
        bool constant[kRows];
#pragma unroll
        for (int k = 0; k < kRows; ++k) {
          const int row = first + k * rows_at_once;
          const char* address = row < box_.rows && along >= 0 ? rows_[row] : nullptr;
          constant[k] = address == nullptr;
          if (constant[k]) continue;
          const In* from = reinterpret_cast<const In*>(as_global(address) + skipped_bytes);
          if constexpr (kSameType) {
            device::copy_async<sizeof(Acc)>(cells + row * pitch, from);
          } else {
            raw[k] = *from;
          }
        }
#pragma unroll
        for (int k = 0; k < kRows; ++k) {
          const int row = first + k * rows_at_once;
          if (row >= box_.rows) break;
          if (constant[k]) {
            cells[row * pitch] = cval;
          } else if constexpr (!kSameType) {
            cells[row * pitch] = static_cast<Acc>(raw[k]);
          }
        }
      }
    }
  }

  /// The same for a box of one row, whose loads in flight must be of different columns.
  __device__ __forceinline__ void load_line_outside(int left, int right_begin, int count) const {
    const char* address = rows_[0];
#pragma unroll 1
    for (int first = threadIdx.x; first < count; first += kLoadsInFlight * blockDim.x) {
      In raw[kLoadsInFlight] = {};
      int targets[kLoadsInFlight];
#pragma unroll
      for (int k = 0; k < kLoadsInFlight; ++k) {
        const int index = first + k * blockDim.x;
        targets[k] = -1;
        if (index >= count) continue;
        int col = index < left ? index : index + right_begin - left;
        const int target = box_.lead + col;
        const int member = box_.group.split(col);
        const int64_t along = source_index(start_ + col, box_.axes[0].extent, program_.mode);
        if (address == nullptr || along < 0) {
          cells_[target] = static_cast<Acc>(program_.cval);
          continue;
        }
        targets[k] = target;
        raw[k] =
            *reinterpret_cast<const In*>(as_global(address) + along * box_.axes[0].stride_bytes +
                                         member * box_.group_stride_bytes);
      }
#pragma unroll
      for (int k = 0; k < kLoadsInFlight; ++k) {
        if (targets[k] >= 0) cells_[targets[k]] = static_cast<Acc>(raw[k]);
      }
    }
  }

  const BoxTransfer& box_;
  char* const* rows_;
  Acc* cells_;
  int64_t start_;
  const BoxProgram& program_;
};

/// Divides, converts and writes the part of a box that lies inside the output.
template <class Out, class Acc>
__device__ __forceinline__ void store_box(const BoxProgram& program, char* const* table,
                                          const Acc* cells) {
  constexpr int kChunk = 16 / sizeof(Acc);
  const BoxTransfer& box = program.store;
  const BoxAxis& along = box.axes[0];
  const auto divisor = static_cast<Acc>(program.divisor);
  const auto inverse = static_cast<Acc>(program.inverse);
  const int64_t start = row_start(program, box);
  const int width =
      static_cast<int>(min(along.extent - start, int64_t{along.step})) * box.group.value();
  const int chunks = box.chunks_per_row.value();
  const auto for_each_chunk = [&](auto store) {
#pragma unroll 1
    for (int index = threadIdx.x; index < box.rows * chunks; index += blockDim.x) {
      int row = index;
      const int chunk = box.chunks_per_row.split(row);
      char* address = table[box.first_table_row + row];
      if (address != nullptr)
        store(as_global(address) + start * along.stride_bytes, cells + row * box.pitch, chunk);
    }
  };

  if (box.aligned && width % kChunk == 0) {
    for_each_chunk([&](char* to, const Acc* from, int chunk) {
      const int col = chunk * kChunk;
      if (col >= width) return;
      store_pack(reinterpret_cast<Out*>(to) + col,
                 to_results<Out>(load_pack<kChunk>(from + col), divisor, inverse));
    });
    return;
  }
  // Without alignment, a thread's values are spread along the row, and the lanes' lie side by side.
  for_each_chunk([&](char* to, const Acc* from, int chunk) {
    Pack<Acc, kChunk> sums{};
#pragma unroll
    for (int k = 0; k < kChunk; ++k) {
      if (chunk + k * chunks < width) sums.at[k] = from[chunk + k * chunks];
    }
    const auto results = to_results<Out>(sums, divisor, inverse);
    if (box.contiguous) {
#pragma unroll
      for (int k = 0; k < kChunk; ++k) {
        if (chunk + k * chunks < width)
          reinterpret_cast<Out*>(to)[chunk + k * chunks] = results.at[k];
      }
      return;
    }
#pragma unroll
    for (int k = 0; k < kChunk; ++k) {
      int element = chunk + k * chunks;
      if (element >= width) break;
      const int member = box.group.split(element);
      *reinterpret_cast<Out*>(to + element * along.stride_bytes + member * box.group_stride_bytes) =
          results.at[k];
    }
  });
}

}  // namespace smemkit
