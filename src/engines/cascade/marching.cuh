#pragma once

#include "engines/cascade/chunks.cuh"
#include "engines/cascade/columns.cuh"
#include "engines/cascade/conversions.cuh"
#include "engines/cascade/marched_arrays.hpp"
#include "smemkit/device/row_transfer.cuh"
#include "smemkit/device/thread.cuh"

namespace smemkit::cascade {

/// The same value, which the compiler must now keep. It would otherwise work a thread's places out
/// again in every turn of a march. The whole warp calls.
template <class T>
__device__ __forceinline__ T pinned(T value) {
  if constexpr (std::is_pointer_v<T>)
    return reinterpret_cast<T>(
        pinned(reinterpret_cast<uint64_t>(value)));  // NOLINT(performance-no-int-to-ptr)
  else
    return __shfl_sync(device::kAllLanes, value, threadIdx.x);
}

/// A pinned place in shared memory, or none.
template <class Cell>
class PinnedPlace {
 public:
  PinnedPlace() = default;
  __device__ PinnedPlace(Cell* place, bool is_used)
      : address_(pinned(is_used ? static_cast<int>(__cvta_generic_to_shared(place)) : -1)) {}

  [[nodiscard]] __device__ bool is_used() const { return address_ >= 0; }
  [[nodiscard]] __device__ Cell* get() const {
    // The offset cancels out. With `__cvta_shared_to_generic` instead, nvcc 13.0 never finishes.
    extern __shared__ char shared_memory[];
    return reinterpret_cast<Cell*>(
        shared_memory + (address_ - static_cast<int>(__cvta_generic_to_shared(shared_memory))));
  }

 private:
  int address_;
};

/// The results of one block along an axis.
struct Extent {
  /// Takes the axis's digit off the number of a block.
  __device__ Extent(const MarchedAxis& axis, unsigned& block) {
    const auto rest = static_cast<unsigned>(axis.blocks.divide(block));
    begin = (block - rest * static_cast<unsigned>(axis.blocks.value())) * axis.block_step;
    end = min(begin + axis.block_step, axis.extent);
    block = rest;
  }

  [[nodiscard]] __device__ int size() const { return end - begin; }

  int begin;
  int end;
};

/// Where a block works.
struct Leg {
  __device__ explicit Leg(const MarchedArrays& arrays, unsigned block = blockIdx.x)
      : cols(arrays.cols, block),
        rows(arrays.rows, block),
        planes(arrays.planes, block),
        in(arrays.in.data),
        out(arrays.out.data) {
    if (block == 0) return;
    const auto offsets = arrays.batch_offsets(block);
    in += offsets.of[0];
    out += offsets.of[1];
  }

  Extent cols;
  Extent rows;
  Extent planes;
  const char* in;
  char* out;
};

__device__ __forceinline__ bool is_constant_at(const MarchedAxis& axis, int position) {
  return axis.has_constant && static_cast<unsigned>(position) >= static_cast<unsigned>(axis.extent);
}

/// Few rows need this, and its code is long.
__device__ __noinline__ inline int position_outside(int position, int extent, Mode mode) {
  return source_index(position, extent, mode);
}

/// The position that is loaded for any other.
__device__ __forceinline__ unsigned loaded_position(const MarchedAxis& axis, int position) {
  return static_cast<unsigned>(position) < static_cast<unsigned>(axis.extent)
             ? position
             : position_outside(position, axis.extent, axis.mode);
}

/// One thread's loads: a chunk of cells at the same columns of some rows, which are `kStep` cells
/// apart in shared memory. Elements arrive as they are, somewhere in their chunk.
template <class Cell, int kStep>
class ChunkLoads {
 public:
  /// The whole warp calls.
  __device__ ChunkLoads(const MarchedArrays& arrays, const Leg& leg, int col) : array_(arrays.in) {
    const int bytes = array_.coding.element_bytes;
    const bool is_inside = col >= 0 && col + kCells <= arrays.cols.extent;
#pragma unroll
    for (int k = 0; k < kCells; ++k) {
      offsets_[k] = is_inside
                        ? (col + k) * bytes
                        : column_bytes(col + k, arrays.cols.extent, arrays.cols.mode,
                                       arrays.channels, arrays.channels.value() * bytes, bytes);
    }
    first_ = pinned(leg.in + offsets_[0]);
#pragma unroll
    for (int k = kCells - 1; k >= 0; --k) offsets_[k] -= offsets_[0];
    whole_bytes_ = pinned(is_inside && array_.aligned ? kCells * bytes : 0);
    // Lanes whose chunks share banks put their elements at different places in them.
    place_ =
        pinned(kIsPair<Cell>
                   ? 0
                   : static_cast<int>(threadIdx.x / 8 * max(kCells * bytes, 4) % kChunkBytes / 4));
  }

  /// Whether `start` waits for its elements.
  [[nodiscard]] __device__ bool waits() const {
    return whole_bytes_ == 0 && array_.coding.element_bytes < 4;
  }

  /// Starts copies of one part of the cells, from the rows at these positions in a plane that is
  /// `plane_bytes` on.
  template <int kRows>
  __device__ __forceinline__ void start(Cell* to, const unsigned (&rows)[kRows],
                                        int64_t plane_bytes, int part = 0) const {
    to = elements_in(to, part);
    const char* from[kRows];
#pragma unroll
    for (int row = 0; row < kRows; ++row)
      from[row] = device::as_global(first_ + plane_bytes) + uint64_t{rows[row]} * array_.row_bytes;
    if (!kIsPair<Cell> && whole_bytes_ == 16) return copy_whole<16>(to, from);
    if (whole_bytes_ == 8) return copy_whole<8>(to, from);
    if (whole_bytes_ == 4) return copy_whole<4>(to, from);
    visit_bits<Cell>(array_.coding, [&]<class Bits>(Bits) { copy_elements<Bits>(to, from); });
  }

  /// Makes cells of the elements, once they have arrived.
  template <int kRows>
  __device__ __forceinline__ void convert(Cell* first) const
    requires(!kIsPair<Cell>)
  {
    const Coding& coding = array_.coding;
    if (!coding.converts && coding.element_bytes == sizeof(Cell)) return;
    visit_bits<Cell>(coding, [&]<class Bits>(Bits) {
      Pack<Bits, kCells> elements[kRows];
#pragma unroll
      for (int row = 0; row < kRows; ++row)
        elements[row] =
            load_pack<kCells>(reinterpret_cast<const Bits*>(elements_in(first) + row * kStep));
      with_decoder<Cell, Bits>(coding, [&](auto decode) {
#pragma unroll
        for (int row = 0; row < kRows; ++row)
          write_decoded(first + row * kStep, elements[row], decode);
      });
    });
  }

  template <int kRows>
  __device__ __forceinline__ void convert(Cell* first) const
    requires(kIsPair<Cell>)
  {
    const operators::OrderKeys& keys = array_.coding.keys;
    uint32_t words[kRows][kCells];
#pragma unroll
    for (int row = 0; row < kRows; ++row)
      read_chunk(words[row], reinterpret_cast<uint32_t*>(first + row * kStep));
    const auto write = [&](auto pair_at) {
#pragma unroll
      for (int row = 0; row < kRows; ++row) {
        Cell cells[kCells];
#pragma unroll
        for (int k = 0; k < kCells; ++k) cells[k].bits = pair_at(words[row], k);
        write_chunk(first + row * kStep, cells);
      }
    };
    const auto bytes = [](const uint32_t* from, int k) {
      return __byte_perm(from[0], from[2], 0x4400 + 0x1111 * k) & 0x00ff00ff;
    };
    const auto halves = [](const uint32_t* from, int k) {
      return __byte_perm(from[k / 2], from[2 + k / 2], 0x5410 + 0x2222 * (k % 2));
    };
    if constexpr (!kIsKey<Cell>)
      write(bytes);
    else if (array_.coding.element_bytes == 1)
      write([&](const uint32_t* from, int k) { return keys.of_integer_pair(bytes(from, k)); });
    else if (keys.are_of_floats())
      write([&](const uint32_t* from, int k) { return keys.of_float_pair(halves(from, k)); });
    else
      write([&](const uint32_t* from, int k) { return keys.of_integer_pair(halves(from, k)); });
  }

 private:
  static constexpr int kCells = kChunk<Cell>;

  [[nodiscard]] __device__ Cell* elements_in(Cell* chunk, int part = 0) const {
    return reinterpret_cast<Cell*>(reinterpret_cast<uint32_t*>(chunk) +
                                   (kIsPair<Cell> ? 2 * part : place_));
  }

  template <int kBytes, int kRows>
  __device__ __forceinline__ static void copy_whole(Cell* to, const char* const (&from)[kRows]) {
#pragma unroll
    for (int row = 0; row < kRows; ++row) device::copy_async<kBytes>(to + row * kStep, from[row]);
  }

  /// Those under 4 bytes pass through registers, so the thread waits for them.
  template <class Bits, int kRows>
  __device__ __forceinline__ void copy_elements(Cell* to, const char* const (&from)[kRows]) const {
    Pack<Bits, kCells> elements[kRows];
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
#pragma unroll
      for (int k = 0; k < kCells; ++k) {
        const char* element = from[row] + offsets_[k];
        if constexpr (sizeof(Bits) >= 4)
          device::copy_async<sizeof(Bits)>(reinterpret_cast<Bits*>(to + row * kStep) + k, element);
        else
          elements[row].at[k] = *reinterpret_cast<const Bits*>(element);
      }
    }
    if constexpr (sizeof(Bits) < 4) {
#pragma unroll
      for (int row = 0; row < kRows; ++row)
        *reinterpret_cast<Pack<Bits, kCells>*>(to + row * kStep) = elements[row];
    }
  }

  const MarchedArray& array_;
  const char* first_;  // In row 0.
  int offsets_[kCells];
  int place_;        // In words.
  int whole_bytes_;  // Of the elements, if they are aligned neighbours.
};

/// Stores a chunk of cells in each of up to `rows` rows, which are `row_step` apart. The second
/// parts of pairs lie `part_rows` further on.
template <class Cell, int kRows>
__device__ __forceinline__ void store_chunks(const MarchedArray& out, char* address,
                                             unsigned row_step,
                                             const Cell (&cells)[kRows * kChunk<Cell>], int rows,
                                             unsigned part_rows = 0) {
  with_encoder<Cell>(out.coding, [&](auto encode) {
    using Bits = decltype(encode(Cell{}));
#pragma unroll
    for (int number = 0; number < kRows * kParts<Cell>; ++number) {
      const int own_row = number / kParts<Cell>;
      const int part = number % kParts<Cell>;
      Pack<Bits, kChunk<Cell>> elements;
#pragma unroll
      for (int k = 0; k < kChunk<Cell>; ++k)
        elements.at[k] = encoded_part(encode, cells[own_row * kChunk<Cell> + k], part);
      const unsigned row = own_row * row_step + part * part_rows;
      if (static_cast<int>(row) < rows)
        store_pack(reinterpret_cast<Bits*>(address + uint64_t{out.row_bytes} * row), elements);
    }
  });
}

}  // namespace smemkit::cascade
