#pragma once

#include "engines/matmul/work_item.cuh"

namespace smemkit::gemm {

/// One thread's outputs: chunks of 16 bytes, spread evenly down and across a tile. `Config` gives
/// the tile (kTileM, kTileN) and the thread's share of it (kThreadM, kThreadN).
template <class T, class Config>
class RegisterTile {
  using Sum = Accumulator<T>;
  static constexpr int kChunk = 16 / sizeof(Sum);
  static constexpr int kChunksDown = Config::kThreadM / kChunk;
  static constexpr int kChunksAcross = Config::kThreadN / kChunk;
  static constexpr int kRowStep = Config::kTileM / kChunksDown;
  static constexpr int kColStep = Config::kTileN / kChunksAcross;

 public:
  /// A thread's values of both operands for one k.
  struct Factors {
    Chunk<Sum, kChunk> a[kChunksDown];
    Chunk<Sum, kChunk> b[kChunksAcross];
  };

  // Four lanes make a 2 x 2 square, so that each has a neighbour that reads the same chunk of `a`
  // and one that reads the same of `b`: a warp's 16-byte load then takes 2 wavefronts, not 4.
  __device__ explicit RegisterTile(int thread) {
    constexpr int kSquaresDown = kRowStep / kChunk / 2;
    constexpr int kStripSquares = kColStep / kChunk / 2 < 4 ? kColStep / kChunk / 2 : 4;
    const int square = thread / 4;
    const int strip = square / (kStripSquares * kSquaresDown);
    row_ = (square / kStripSquares % kSquaresDown * 2 + thread / 2 % 2) * kChunk;
    col_ = ((strip * kStripSquares + square % kStripSquares) * 2 + thread % 2) * kChunk;
  }

  [[nodiscard]] __device__ int row() const { return row_; }
  [[nodiscard]] __device__ int col() const { return col_; }

  /// `a` and `b` point to one k of `row()` and `col()`. Later chunks lie `kSpread` times as many
  /// elements on as they are rows or columns.
  template <int kSpread = 1>
  __device__ __forceinline__ static Factors read(const Sum* a, const Sum* b) {
    Factors factors;
#pragma unroll
    for (int i = 0; i < kChunksDown; ++i) {
      factors.a[i] = reinterpret_cast<const Chunk<Sum, kChunk>&>(a[i * kRowStep * kSpread]);
    }
#pragma unroll
    for (int j = 0; j < kChunksAcross; ++j) {
      factors.b[j] = reinterpret_cast<const Chunk<Sum, kChunk>&>(b[j * kColStep * kSpread]);
    }
    return factors;
  }

  /// Goes back and forth across the shorter side, so that every step reuses a register of the last.
  /// Of the eight such orders, this one is the fastest on the H100 with nvcc 13.0.
  __device__ __forceinline__ void add(const Factors& factors) {
    constexpr bool kIsTall = Config::kThreadM > Config::kThreadN;
    constexpr int kShort = kIsTall ? Config::kThreadN : Config::kThreadM;
#pragma unroll
    for (int step = 0; step < Config::kThreadM * Config::kThreadN; ++step) {
      const int line = step / kShort;
      const int place = line % 2 == 1 ? step % kShort : kShort - 1 - step % kShort;
      const int i = kIsTall ? line : place;
      const int j = kIsTall ? place : line;
      const Sum a = factors.a[i / kChunk].values[i % kChunk];
      const Sum b = factors.b[j / kChunk].values[j % kChunk];
      sums_[i][j] = kIsTall ? fma(a, b, sums_[i][j]) : fma(b, a, sums_[i][j]);
    }
  }

  template <class Out>
  __device__ __forceinline__ void store(const Product& product, const WorkItem& item) const {
    const OutputCorner<Out, kChunk> out(product, item.out_offset, item.row + row_, item.col + col_);
#pragma unroll
    for (int down = 0; down < kChunksDown; ++down) {
      // Adding zero copies the sums. Stored directly, they would have to live in aligned groups of
      // four registers, and then most multiply-adds would have a register bank conflict.
      out.template store<kChunk, 1, kChunksAcross, kColStep>(
          down * kRowStep,
          [&](int i, int j, int v) { return sums_[down * kChunk + i][j * kChunk + v] + Sum{0}; });
    }
  }

 private:
  int row_;
  int col_;
  Sum sums_[Config::kThreadM][Config::kThreadN] = {};
};

}  // namespace smemkit::gemm
