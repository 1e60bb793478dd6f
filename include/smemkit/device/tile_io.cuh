#pragma once

#include <cstdint>
#include <type_traits>

#include "smemkit/device/async_copy.cuh"
#include "smemkit/device/matrix_view.hpp"
#include "smemkit/device/thread.cuh"
#include "smemkit/device/tile.cuh"
#include "smemkit/mode.hpp"

// Moves tiles between global and shared memory. All `kThreads` threads of the block, whatever its
// shape, call with the same arguments. None of these holds a barrier: put `__syncthreads()` between
// a load and the tile's use, and before a store. Accesses are 16 bytes wide where the matrix's
// alignment and the corner allow, and only tiles on an edge pay for bounds checks.
namespace smemkit::device {

namespace detail {

template <class TileType>
struct Chunks {
  using T = typename TileType::Element;
  static constexpr int kLength = 16 % sizeof(T) == 0 ? 16 / sizeof(T) : 1;
  static constexpr bool kPossible = 16 % sizeof(T) == 0 && TileType::kCols % kLength == 0;

  struct alignas(16) Values {
    T at[kLength];
  };

  template <class U>
  __device__ static bool aligned(const MatrixView<U>& matrix, Corner corner) {
    const uint64_t steps = corner.col | (matrix.rows > 1 ? matrix.row_stride : 0);
    return kPossible && reinterpret_cast<uintptr_t>(matrix.data) % 16 == 0 && steps % kLength == 0;
  }

  /// Calls `visit(row, col)` for this thread's chunks. Where a chunk takes several shared accesses,
  /// a warp covers 8 chunks of each of 4 rows, which padded and swizzled tiles keep apart.
  template <int kThreads, bool kUnrolled = true, class Visit>
  __device__ __forceinline__ static void for_each(Visit visit) {
    constexpr unsigned kPerRow = kPossible ? TileType::kCols / kLength : 1;
    constexpr unsigned kCount = kPerRow * TileType::kRows;
    constexpr bool kPatches = !TileType::kWide && kPerRow % 8 == 0 && TileType::kRows % 4 == 0;
    const unsigned rank = thread_rank();
    __builtin_assume(rank < kThreads);
#pragma unroll(kUnrolled ? kCount / kThreads + 1 : 1)
    for (unsigned first = 0; first < kCount; first += kThreads) {
      const unsigned index = first + rank;
      if (first + kThreads > kCount && index >= kCount) break;
      if constexpr (kPatches) {
        const unsigned patch = index / 32;
        visit(patch / (kPerRow / 8) * 4 + index / 8 % 4,
              (patch % (kPerRow / 8) * 8 + index % 8) * kLength);
      } else {
        visit(index / kPerRow, index % kPerRow * kLength);
      }
    }
  }
};

template <class TileType, class T>
__device__ bool is_inside(const MatrixView<T>& matrix, Corner corner) {
  return corner.row >= 0 && corner.col >= 0 && corner.row + TileType::kRows <= matrix.rows &&
         corner.col + TileType::kCols <= matrix.cols;
}

template <class TileType, class T>
__device__ __forceinline__ void load_chunk(TileType& tile, int row, int col, const T* from) {
  if constexpr (TileType::kWide) {
    copy_async<16>(&tile(row, col), from);
  } else {
    const auto values = *reinterpret_cast<const typename Chunks<TileType>::Values*>(from);
#pragma unroll
    for (int k = 0; k < Chunks<TileType>::kLength; ++k) tile(row, col + k) = values.at[k];
  }
}

template <class T>
__device__ __forceinline__ void load_element(T& to, const T& from) {
  if constexpr (sizeof(T) == alignof(T) && (sizeof(T) == 4 || sizeof(T) == 8)) {
    copy_async<sizeof(T)>(&to, &from);
  } else {
    to = from;
  }
}

/// In PTX, since nvcc splits a plain 16-byte store of elements that it has gathered one by one.
__device__ __forceinline__ void store_chunk(void* global, uint4 words) {
  asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(__cvta_generic_to_global(global)),
               "r"(words.x), "r"(words.y), "r"(words.z), "r"(words.w)
               : "memory");
}

}  // namespace detail

/// Starts `load_halo`. The tile is complete after `wait_copies()` and then a barrier.
template <int kThreads, class TileType, class T>
__device__ __forceinline__ void load_halo_async(TileType& tile, const MatrixView<T>& in,
                                                Corner corner, Mode mode,
                                                std::remove_const_t<T> cval = {}) {
  using Chunks = detail::Chunks<TileType>;
  static_assert(std::is_same_v<typename TileType::Element, std::remove_const_t<T>>);
  const bool aligned = Chunks::aligned(in, corner);
  if (aligned && detail::is_inside<TileType>(in, corner)) {
    const T* first = &in(corner.row, corner.col);
    Chunks::template for_each<kThreads>([&](int row, int col) {
      detail::load_chunk(tile, row, col, first + row * in.row_stride + col);
    });
    return;
  }
  const auto load_one = [&](int row, int col) {
    const int64_t from_row = source_index(corner.row + row, in.rows, mode);
    const int64_t from_col = source_index(corner.col + col, in.cols, mode);
    if (from_row < 0 || from_col < 0) {
      tile(row, col) = cval;
    } else {
      detail::load_element(tile(row, col), in(from_row, from_col));
    }
  };
  if (!aligned) {
#pragma unroll 1
    for (int index = thread_rank(); index < TileType::kRows * TileType::kCols; index += kThreads) {
      load_one(index / TileType::kCols, index % TileType::kCols);
    }
    return;
  }
  Chunks::template for_each<kThreads, false>([&](int row, int col) {
    const int64_t from_row = source_index(corner.row + row, in.rows, mode);
    const int64_t first_col = corner.col + col;
    const bool outside = from_row < 0 || first_col < 0 || first_col >= in.cols;
    if (!outside && first_col + Chunks::kLength <= in.cols) {
      detail::load_chunk(tile, row, col, &in(from_row, first_col));
    } else if (TileType::kWide && outside && mode == Mode::kConstant) {
      typename Chunks::Values values;
      for (auto& value : values.at) value = cval;
      reinterpret_cast<uint4&>(tile(row, col)) = reinterpret_cast<const uint4&>(values);
    } else {
#pragma unroll 1
      for (int k = 0; k < Chunks::kLength; ++k) load_one(row, col + k);
    }
  });
}

/// Fills `tile` from `corner` on, which may lie outside `in`: past its edges the matrix continues
/// as `mode` says. For a radius r, make the tile 2r larger and the corner r smaller; rounding r up
/// to 32 bytes along the rows keeps the loads aligned, and is fastest.
template <int kThreads, class TileType, class T>
__device__ __forceinline__ void load_halo(TileType& tile, const MatrixView<T>& in, Corner corner,
                                          Mode mode, std::remove_const_t<T> cval = {}) {
  load_halo_async<kThreads>(tile, in, corner, mode, cval);
  wait_copies();
}

/// Starts `load_tile`. The tile is complete after `wait_copies()` and then a barrier.
template <int kThreads, class TileType, class T>
__device__ __forceinline__ void load_tile_async(TileType& tile, const MatrixView<T>& in,
                                                Corner corner, std::remove_const_t<T> fill = {}) {
  load_halo_async<kThreads>(tile, in, corner, Mode::kConstant, fill);
}

/// Fills `tile` from `corner` on, and with `fill` where it sticks out of `in`.
template <int kThreads, class TileType, class T>
__device__ __forceinline__ void load_tile(TileType& tile, const MatrixView<T>& in, Corner corner,
                                          std::remove_const_t<T> fill = {}) {
  load_halo<kThreads>(tile, in, corner, Mode::kConstant, fill);
}

/// Writes `tile` at `corner`, leaving out what sticks out of `out`.
template <int kThreads, class T, class TileType>
__device__ __forceinline__ void store_tile(const MatrixView<T>& out, const TileType& tile,
                                           Corner corner) {
  using Chunks = detail::Chunks<TileType>;
  using Values = typename Chunks::Values;
  static_assert(std::is_same_v<typename TileType::Element, T>);
  const bool inside = detail::is_inside<TileType>(out, corner);
  const auto wanted = [&](int row, int col) {
    return inside || (static_cast<uint64_t>(corner.row + row) < static_cast<uint64_t>(out.rows) &&
                      static_cast<uint64_t>(corner.col + col) < static_cast<uint64_t>(out.cols));
  };
  T* first = out.data + corner.row * out.row_stride + corner.col;
  if (Chunks::aligned(out, corner) && (inside || out.cols % Chunks::kLength == 0)) {
    Chunks::template for_each<kThreads>([&](int row, int col) {
      if (!wanted(row, col)) return;
      Values values;
      if constexpr (TileType::kWide) {
        values = reinterpret_cast<const Values&>(tile(row, col));
      } else {
#pragma unroll
        for (int k = 0; k < Chunks::kLength; ++k) values.at[k] = tile(row, col + k);
      }
      detail::store_chunk(first + row * out.row_stride + col,
                          reinterpret_cast<const uint4&>(values));
    });
    return;
  }
#pragma unroll 1
  for (int index = thread_rank(); index < TileType::kRows * TileType::kCols; index += kThreads) {
    const int row = index / TileType::kCols;
    const int col = index % TileType::kCols;
    if (wanted(row, col)) first[row * out.row_stride + col] = tile(row, col);
  }
}

}  // namespace smemkit::device
