#pragma once

#include "engines/matmul/work_item.cuh"
#include "smemkit/device/tile.cuh"

namespace smemkit::gemm {

/// How to read an operand that has lines of adjacent elements. Strides are in bytes.
struct Reading {
  bool k_major;
  bool has_aligned_chunks;
  int64_t pass_stride;
  int64_t layer_stride;
};

/// Brings successive panels of an operand, `kRows` by `kDepth`, into shared memory as (k, row).
/// A panel passes through registers, where it is widened and, if need be, transposed. The layout
/// is a run-time choice, so one kernel serves all four.
template <class T, int kRows, int kDepth, int kThreads>
class PanelLoader {
  using Sum = Accumulator<T>;
  static constexpr int kChunk = 16 / sizeof(Sum);
  // A panel is layers two chunks deep, and the threads cover a layer in a few passes.
  static constexpr int kLayerDepth = 2 * kChunk;
  static constexpr int kLayers = kDepth / kLayerDepth;
  static constexpr int kPasses = 2 * kRows / kThreads;
  static constexpr int kChunksAcross = kRows / kChunk;
  static constexpr int kPassRows = kThreads / 2;
  static constexpr int kPassDepth = kThreads / kChunksAcross / 2;
  static_assert(kLayers >= 1 && kPasses >= 1 && kPassDepth >= 1);

 public:
  // The padding puts the two chunks of a layer 16 banks apart.
  using Panel = device::Tile<Sum, kDepth, kRows, device::Padded<4>>;

  static Reading reading_of(const Matrices& operand) {
    constexpr int kBytes = sizeof(T);
    const bool k_major = is_k_major(operand);
    return {k_major, has_aligned_lines(operand, k_major, kBytes, kChunk * kBytes),
            kBytes * (k_major ? kPassRows * operand.row_stride : kPassDepth * operand.col_stride),
            kBytes * kLayerDepth * operand.col_stride};
  }

  /// `offset` is that of the first panel's corner, and `rows` counts the operand's from there on.
  __device__ PanelLoader(const Matrices& operand, const Reading& reading, int64_t offset,
                         int64_t rows, int thread)
      : reading_(reading),
        k_major_(reading.k_major),
        is_whole_(reading.has_aligned_chunks && rows >= kRows) {
    const int line = thread / kChunksAcross;
    row_ = k_major_ ? thread / 2 : thread % kChunksAcross * kChunk;
    k_ = k_major_ ? thread % 2 * kChunk : line % 2 * kChunk + line / 2;
    rows_ = at_most(rows, kRows) - row_;
    offset += row_ * operand.row_stride + k_ * operand.col_stride;
    next_ = reinterpret_cast<const char*>(static_cast<const T*>(operand.data) + offset);
  }

  /// Starts loading the next panel, with zeros from k = `depth` on and past the last row.
  __device__ __forceinline__ void fetch(int depth) {
    const auto source = [&](int k, int pass) {
      return reinterpret_cast<const T*>(next_ + k / kLayerDepth * reading_.layer_stride +
                                        pass * reading_.pass_stride);
    };
    if (is_whole_ && depth >= kDepth) [[likely]] {
      for_each_chunk([&](Chunk<T, kChunk>& chunk, int k, int pass) {
        chunk = *reinterpret_cast<const Chunk<T, kChunk>*>(source(k, pass));
      });
    } else {
      for_each_chunk([&](Chunk<T, kChunk>& chunk, int k, int pass) {
        const int rows = rows_ - (k_major_ ? pass * kPassRows : 0);
        const int ks = depth - k_ - k - (k_major_ ? 0 : pass * kPassDepth);
        const int count = min(rows, ks) <= 0 ? 0 : k_major_ ? ks : rows;
        const T* from = source(k, pass);
#pragma unroll
        for (int v = 0; v < kChunk; ++v) chunk.values[v] = v < count ? from[v] : T{};
      });
    }
    next_ += kLayers * reading_.layer_stride;
  }

  /// Writes the panel that was fetched last.
  __device__ __forceinline__ void stash(Panel& panel) {
    if (k_major_) {
      for_each_chunk([&](const Chunk<T, kChunk>& chunk, int k, int pass) {
#pragma unroll
        for (int v = 0; v < kChunk; ++v)
          panel(k_ + k + v, row_ + pass * kPassRows) = chunk.values[v];
      });
    } else {
      for_each_chunk([&](const Chunk<T, kChunk>& chunk, int k, int pass) {
        Chunk<Sum, kChunk> wide;
#pragma unroll
        for (int v = 0; v < kChunk; ++v) wide.values[v] = chunk.values[v];
        reinterpret_cast<Chunk<Sum, kChunk>&>(panel(k_ + k + pass * kPassDepth, row_)) = wide;
      });
    }
  }

 private:
  template <class Visit>
  __device__ __forceinline__ void for_each_chunk(Visit visit) {
#pragma unroll
    for (int layer = 0; layer < kLayers; ++layer) {
#pragma unroll
      for (int pass = 0; pass < kPasses; ++pass) {
        visit(chunks_[layer][pass], layer * kLayerDepth, pass);
      }
    }
  }

  const Reading& reading_;
  bool k_major_;
  bool is_whole_;
  int row_;
  int k_;
  int rows_;
  const char* next_;
  Chunk<T, kChunk> chunks_[kLayers][kPasses];
};

}  // namespace smemkit::gemm
