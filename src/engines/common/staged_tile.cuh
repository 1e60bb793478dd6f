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

/// One tile of a StagedMatrix of `T`, in 32-byte aligned shared memory that the caller gives. All
/// `kThreads` threads call `load` and `store`, neither of which holds a barrier.
template <class T, int kThreads>
class StagedTile {
 public:
  __device__ StagedTile(const StagedMatrix& matrix, TileBounds bounds, char* storage)
      : matrix_(matrix), bounds_(bounds), shared_(storage) {
    if (matrix.kind == Kind::kScattered) return;
    global_ = matrix.data + bounds.first_row * matrix.pitch_bytes + bounds.first_col * sizeof(T);
    shared_ += static_cast<int>(reinterpret_cast<uintptr_t>(global_) % kSectorBytes);
  }

  [[nodiscard]] __device__ int pitch_bytes() const { return matrix_.shared_pitch_bytes; }
  [[nodiscard]] __device__ char* address(int row, int col) const {
    return shared_ + row * pitch_bytes() + col * int{sizeof(T)};
  }

  __device__ __forceinline__ void load() const {
    if (matrix_.kind == Kind::kScattered) {
      gather();
    } else {
      for_each_run_piece([&](const RowPlace& place, int offset, auto bytes) {
        fetch(shared_ + place.shared + offset, place.global + offset, bytes);
      });
    }
    device::wait_copies();
  }

  __device__ __forceinline__ void store() const {
    if (matrix_.kind == Kind::kScattered) {
#pragma unroll 1
      for (int index = threadIdx.x; index < slots(); index += kThreads) {
        const Element element = element_at(index);
        if (element.exists) *element.global = *element.shared;
      }
    } else {
      for_each_run_piece([&](const RowPlace& place, int offset, auto bytes) {
        using Piece = device::Word<decltype(bytes)::value>;
        *reinterpret_cast<Piece*>(as_global(place.global) + offset) =
            *reinterpret_cast<const Piece*>(shared_ + place.shared + offset);
      });
    }
  }

 private:
  using Kind = StagedMatrix::Kind;
  using Word = device::Word<sizeof(T)>;

  struct Element {
    Word* global;
    Word* shared;
    bool exists;
  };

  [[nodiscard]] __device__ int slots() const { return bounds_.rows * matrix_.tile_cols.value(); }

  [[nodiscard]] __device__ __forceinline__ Element element_at(int index) const {
    int row = index;
    const int col = matrix_.tile_cols.split(row);
    const int64_t position = (bounds_.first_row + row) * matrix_.cols + bounds_.first_col + col;
    return {reinterpret_cast<Word*>(matrix_.data + matrix_.byte_offset(position).of[0]),
            reinterpret_cast<Word*>(address(row, col)), row < bounds_.rows && col < bounds_.cols};
  }

  // Elements too small for an asynchronous copy go through registers, a few loads at a time.
  __device__ __forceinline__ void gather() const {
    constexpr int kBatch = sizeof(T) >= 4 ? 1 : 2;
#pragma unroll 1
    for (int index = threadIdx.x; index < slots(); index += kBatch * kThreads) {
      const Element first = element_at(index);
      if constexpr (kBatch == 1) {
        if (first.exists) device::copy_async<sizeof(T)>(first.shared, first.global);
      } else {
        const Word value = first.exists ? *first.global : Word{};
        const Element second = element_at(index + kThreads);
        if (second.exists) *second.shared = *second.global;
        if (first.exists) *first.shared = value;
      }
    }
  }

  template <class Move>
  __device__ __forceinline__ void for_each_run_piece(Move move) const {
    const bool flat = matrix_.kind == Kind::kFlat;
    const int bytes = (flat ? bounds_.rows : 1) * bounds_.cols * int{sizeof(T)};
    const bool ragged =
        (reinterpret_cast<uintptr_t>(global_) | bytes | (flat ? 0 : matrix_.pitch_bytes)) % 16 != 0;
    const auto place_of = [&](int row) {
      return RowPlace{global_ + row * matrix_.pitch_bytes, row * pitch_bytes(), bytes};
    };
    for_each_piece<kThreads, sizeof(T), 16>(flat ? 1 : bounds_.rows, matrix_.chunks_per_row, ragged,
                                            place_of, move);
  }

  const StagedMatrix& matrix_;
  TileBounds bounds_;
  char* shared_;
  char* global_ = nullptr;
};

}  // namespace smemkit
