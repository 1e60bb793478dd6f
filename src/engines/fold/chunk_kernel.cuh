#pragma once

#include "engines/common/early_launch.cuh"
#include "engines/common/float_chunks.cuh"
#include "engines/common/occupancy.cuh"
#include "engines/fold/chunk_plan.hpp"
#include "engines/fold/team.cuh"

namespace smemkit {

/// `Op` for each of a bundle's results, which takes chunks of `kPerChunk` elements.
template <class Op, int kPerChunk, int kResults>
struct Bundled {
  using Element = float;
  struct State {
    typename Op::State of[kResults];
  };

  [[nodiscard]] __device__ __forceinline__ State identity() const {
    State none;
#pragma unroll
    for (auto& state : none.of) state = op.identity();
    return none;
  }

  [[nodiscard]] __device__ __forceinline__ State combine(State a, const State& b) const {
#pragma unroll
    for (int k = 0; k < kResults; ++k) a.of[k] = op.combine(a.of[k], b.of[k]);
    return a;
  }

  template <class Stored>
  __device__ __forceinline__ void append(State& state, uint4 chunk) const {
    float values[kPerChunk];
    unpack_chunk<Stored>(chunk, values);
    if constexpr (kResults > 1) {
#pragma unroll
      for (int k = 0; k < kResults; ++k) state.of[k] = op.append(state.of[k], values[k]);
    } else {
      // A large total then rounds once for each chunk.
      state.of[0] = op.combine(state.of[0], op.append_batch(op.identity(), values));
    }
  }

  /// Writes the results from `offset` on.
  __device__ __forceinline__ void put(const ChunkPass& pass, const FoldTarget& out, int64_t offset,
                                      const State& total) const {
    if (out.takes_states) {
      auto* states = reinterpret_cast<typename Op::State*>(out.data) + offset;
#pragma unroll
      for (int k = 0; k < kResults; ++k) states[k * pass.out_step] = total.of[k];
      return;
    }
    float results[kResults];
#pragma unroll
    for (int k = 0; k < kResults; ++k) results[k] = op.finish(total.of[k]);
    char* first = out.data + offset * out.element_bytes;
    if constexpr (kResults > 1) {
      if (pass.writes_chunks) {
        return with_chunk_type<kResults>(out.dtype, [&]<class Stored>(std::type_identity<Stored>) {
          *reinterpret_cast<uint4*>(first) = packed_chunk<Stored>(results);
        });
      }
    }
    const int64_t step_bytes = pass.out_step * out.element_bytes;
    write_elements(out.dtype, [&](int k) { return first + k * step_bytes; }, results);
  }

  Op op;
};

/// Folds every `step`th among `count` chunks of a bundle, from `first` on.
template <class Op, int kPerChunk, int kResults>
__device__ __forceinline__ auto fold_chunks(const ChunkPass& pass,
                                            const Bundled<Op, kPerChunk, kResults>& bundled,
                                            const char* bundle, int64_t first, int count,
                                            int step) {
  auto total = bundled.identity();
#pragma unroll 1
  for (; count > 0; count -= kChunksAtOnce * step, first += kChunksAtOnce * step) {
    uint4 chunks[kChunksAtOnce] = {};
#pragma unroll
    for (int k = 0; k < kChunksAtOnce; ++k) {
      if (k * step >= count) break;
      const int64_t offset_bytes = pass.chunk_offset_bytes(first + k * step).of[0];
      chunks[k] = __ldg(reinterpret_cast<const uint4*>(bundle + offset_bytes));
    }
    with_chunk_type<kPerChunk>(pass.dtype, [&]<class Stored>(std::type_identity<Stored>) {
#pragma unroll
      for (int k = 0; k < kChunksAtOnce; ++k) {
        if (k * step >= count) break;
        bundled.template append<Stored>(total, chunks[k]);
      }
    });
  }
  return total;
}

template <class Op, int kPerChunk, int kResults>
__global__ void __launch_bounds__(kFoldThreads, blocks_per_sm(kChunkFoldBlocksPerSm, kFoldThreads))
    fold_chunks_kernel(const __grid_constant__ ChunkPass pass, Op op, FoldTarget out) {
  const Bundled<Op, kPerChunk, kResults> bundled{op};
  __shared__ TeamStorage<typename decltype(bundled)::State> storage;
  allow_next_kernel();

  // Neighbouring threads load neighbouring chunks.
  const int size = 1 << pass.team_log2;
  const int width = kFoldThreads >> pass.team_log2;
  const int thread = threadIdx.x;
  const int64_t part = pass.bundle_groups.divide(blockIdx.x);
  const int64_t bundle = (blockIdx.x - part * pass.bundle_groups.value()) * width +
                         (kResults > 1 ? thread & (width - 1) : thread >> pass.team_log2);
  const Team team{size, kResults > 1 ? width : 1,
                  kResults > 1 ? (thread << pass.team_log2) / kFoldThreads : thread & (size - 1),
                  bundle < pass.bundles};

  const int64_t first = part * pass.chunks_per_part + team.member;
  const auto count = min(pass.length - first, int64_t{pass.chunks_per_part - team.member});
  auto total = fold_chunks(pass, bundled, pass.in + pass.bundle_offset_bytes(bundle).of[0], first,
                           team.works ? static_cast<int>(count) : 0, size);
  if constexpr (kResults > 1) {
    total = team.combine_in_steps(bundled, total, storage);
  } else {
    total = team.combine(bundled, total, storage);
  }
  if (team.works && team.member == 0)
    bundled.put(pass, out, pass.out_offset((part * pass.bundles + bundle) * kResults).of[0], total);
}

}  // namespace smemkit
