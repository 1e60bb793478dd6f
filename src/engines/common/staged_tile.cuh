#pragma once

#include "engines/common/row_pieces.cuh"
#include "engines/common/staged_matrix.hpp"

namespace smemkit {

struct TileBounds {
  int64_t first_row;
  int64_t first_col;
  int rows;
  int cols;
};

/// One tile of a StagedMatrix, in 32-byte aligned shared memory that the caller gives. All
/// `kThreads` threads call `start_load` and `store`, neither of which holds a barrier.
template <int kThreads>
class StagedTile {
 public:
  __device__ StagedTile(const StagedMatrix& matrix, TileBounds bounds, char* storage)
      : matrix_(matrix), bounds_(bounds), shared_(storage) {
    if (matrix.kind == Kind::kScattered) return;
    global_ = matrix.data + bounds.first_row * matrix.pitch_bytes +
              bounds.first_col * matrix.element_bytes;
    shared_ += static_cast<int>(reinterpret_cast<uintptr_t>(global_) % kSectorBytes);
  }

  [[nodiscard]] __device__ int pitch_bytes() const { return matrix_.shared_pitch_bytes; }
  [[nodiscard]] __device__ char* address(int row, int col) const {
    return shared_ + row * pitch_bytes() + col * matrix_.element_bytes;
  }

  /// The tile is there after `device::wait_copies()` and a barrier.
  __device__ __forceinline__ void start_load() const {
    for_each_transfer([](char* shared, char* global, auto bytes) { fetch(shared, global, bytes); });
  }

  __device__ __forceinline__ void store() const {
    for_each_transfer([](const char* shared, char* global, auto bytes) {
      using Word = device::Word<decltype(bytes)::value>;
      *reinterpret_cast<Word*>(global) = *reinterpret_cast<const Word*>(shared);
    });
  }

 private:
  using Kind = StagedMatrix::Kind;

  /// Calls `move(shared, global, Bytes<n>{})` for this thread's share of the tile.
  template <class Move>
  __device__ __forceinline__ void for_each_transfer(Move move) const {
    if (matrix_.kind == Kind::kScattered) return for_each_element(move);
    const bool flat = matrix_.kind == Kind::kFlat;
    const int rows = flat ? 1 : bounds_.rows;
    const int row_bytes = (flat ? bounds_.rows : 1) * bounds_.cols * matrix_.element_bytes;
    const auto place_of = [&](int row) {
      return RowPlace{global_ + row * matrix_.pitch_bytes, row * pitch_bytes(), row_bytes};
    };
    const auto move_within = [&](const RowPlace& place, int offset, auto bytes) {
      move(shared_ + place.shared + offset, as_global(place.global) + offset, bytes);
    };
    for_each_chunk<kThreads, 16>(rows, matrix_.chunks_per_row, place_of, move_within);
    const uint64_t starts = reinterpret_cast<uintptr_t>(global_) | (flat ? 0 : matrix_.pitch_bytes);
    if ((starts | row_bytes) % 16 == 0) return;
    with_element_bytes([&](auto bytes) {
      for_each_end_element<kThreads, decltype(bytes)::value, 16>(rows, place_of, move_within);
    });
  }

  /// A thread keeps to one column, and divides only where its rows stop being evenly spaced.
  template <class Move>
  __device__ __forceinline__ void for_each_element(Move move) const {
    int first_row = threadIdx.x;
    int col = matrix_.tile_cols.split(first_row);
    const int step = max(matrix_.tile_cols.divide(kThreads), 1);
    if (first_row >= step) return;
#pragma unroll 1
    for (; col < bounds_.cols; col += kThreads) {
      char* column = matrix_.data + matrix_.col_offset_bytes(bounds_.first_col + col).of[0];
#pragma unroll 1
      for (int row = first_row; row < bounds_.rows;) {
        const int64_t position = bounds_.first_row + row;
        const int64_t even = matrix_.even_rows.value() - matrix_.even_rows.remainder(position);
        const int end = static_cast<int>(min(row + even, int64_t{bounds_.rows}));
        char* global = as_global(column) + matrix_.row_offset_bytes(position).of[0];
        with_element_bytes([&](auto bytes) {
#pragma unroll 2
          for (; row < end; row += step, global += step * matrix_.pitch_bytes)
            move(address(row, col), global, bytes);
        });
      }
    }
  }

  template <class Visit>
  __device__ __forceinline__ void with_element_bytes(Visit visit) const {
    if (matrix_.element_bytes == 4) return visit(Bytes<4>{});
    if (matrix_.element_bytes == 2) return visit(Bytes<2>{});
    if (matrix_.element_bytes == 8) return visit(Bytes<8>{});
    visit(Bytes<1>{});
  }

  const StagedMatrix& matrix_;
  TileBounds bounds_;
  char* shared_;
  char* global_ = nullptr;
};

}  // namespace smemkit
