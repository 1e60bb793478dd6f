#pragma once

#include <cstdint>
#include <type_traits>

#include "smemkit/device/async_copy.cuh"
#include "smemkit/device/staging.hpp"

// Shares rows of any alignment among the `kThreads` threads of a one-dimensional block, so that
// nearly all their bytes move in aligned chunks. None of these holds a barrier.
namespace smemkit::device {

template <int kBytes>
using Bytes = std::integral_constant<int, kBytes>;

/// A run of global memory, and where it lies in shared memory.
struct alignas(16) RowPlace {
  char* global;
  int shared;  ///< In bytes.
  int bytes;   ///< 0 for a row past the array's edge.
};

/// Shares the rows' whole aligned chunks.
///
/// `place_of(row)` gives a RowPlace within `chunks_per_row` chunks of its first sector's start, and
/// `move(place, offset, Bytes<n>{})` moves the n bytes at `offset`.
template <int kThreads, int kChunkBytes, class PlaceOf, class Move>
__device__ __forceinline__ void for_each_chunk(int rows, SmallDivisor chunks_per_row,
                                               PlaceOf place_of, Move move) {
  const auto sector_start = [](const RowPlace& place) {
    return -static_cast<int>(reinterpret_cast<uintptr_t>(place.global) % kSectorBytes);
  };
  if (chunks_per_row.value() > kThreads / 2) {
    // Long rows: a warp keeps to one row, or the whole block does if they are few.
    const int lanes = rows >= kThreads / 32 ? 32 : kThreads;
#pragma unroll 1
    for (int row = lanes == 32 ? threadIdx.x / 32 : 0; row < rows;
         row += lanes == 32 ? kThreads / 32 : 1) {
      const RowPlace place = place_of(row);
      int offset = sector_start(place) + (threadIdx.x & (lanes - 1)) * kChunkBytes;
      if (offset < 0) offset += lanes * kChunkBytes;
#pragma unroll 4
      for (; offset <= place.bytes - kChunkBytes; offset += lanes * kChunkBytes) {
        move(place, offset, Bytes<kChunkBytes>{});
      }
    }
  } else {
    // Short rows: a thread keeps to one chunk of them.
    int row = threadIdx.x;
    const int start = chunks_per_row.split(row) * kChunkBytes;
    const int rows_at_once = chunks_per_row.divide(kThreads);
    if (row >= rows_at_once) row = rows;
#pragma unroll 2
    for (; row < rows; row += rows_at_once) {
      const RowPlace place = place_of(row);
      const int offset = sector_start(place) + start;
      if (offset >= 0 && offset <= place.bytes - kChunkBytes)
        move(place, offset, Bytes<kChunkBytes>{});
    }
  }
}

/// Shares the elements before each row's first chunk and after its last, in the same way.
template <int kThreads, int kElementBytes, int kChunkBytes, class PlaceOf, class Move>
__device__ __forceinline__ void for_each_end_element(int rows, PlaceOf place_of, Move move) {
  const auto head_bytes = [](const RowPlace& place) {
    return static_cast<int>(-reinterpret_cast<uintptr_t>(place.global) % kChunkBytes);
  };
  if constexpr (kChunkBytes > kElementBytes) {
    constexpr int kSlots = kChunkBytes / kElementBytes;
#pragma unroll 1
    for (unsigned index = threadIdx.x; index < rows * 2U * kSlots; index += kThreads) {
      const RowPlace place = place_of(index / (2 * kSlots));
      const int head = min(head_bytes(place), place.bytes);
      const int tail = head + ((place.bytes - head) & -kChunkBytes);
      const bool in_head = index % (2 * kSlots) < kSlots;
      const int offset = (in_head ? 0 : tail) + index % kSlots * kElementBytes;
      if (offset < (in_head ? head : place.bytes)) move(place, offset, Bytes<kElementBytes>{});
    }
  }
}

/// Both of those, so every byte of the rows and no other. `ragged` may be false if every row starts
/// and ends on a chunk.
template <int kThreads, int kElementBytes, int kChunkBytes, class PlaceOf, class Move>
__device__ __forceinline__ void for_each_transfer(int rows, SmallDivisor chunks_per_row,
                                                  bool ragged, PlaceOf place_of, Move move) {
  for_each_chunk<kThreads, kChunkBytes>(rows, chunks_per_row, place_of, move);
  if (ragged) for_each_end_element<kThreads, kElementBytes, kChunkBytes>(rows, place_of, move);
}

/// Copies aligned bytes to shared memory; complete after `wait_copies()`.
template <int kBytes>
__device__ __forceinline__ void fetch(char* shared, const char* global, Bytes<kBytes>) {
  if constexpr (kBytes >= 4) {
    copy_async<kBytes>(shared, global);
  } else {
    *reinterpret_cast<Word<kBytes>*>(shared) = *reinterpret_cast<const Word<kBytes>*>(global);
  }
}

/// Tells the compiler that a pointer read from memory is a global one.
template <class T>
__device__ __forceinline__ T* as_global(T* pointer) {
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

}  // namespace smemkit::device
