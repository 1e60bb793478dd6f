#pragma once

#include "engines/common/element_batch.cuh"
#include "engines/common/shared_line.cuh"
#include "engines/common/transfers.cuh"
#include "engines/neighbourhood/values.cuh"
#include "engines/slide/job.hpp"

namespace smemkit {

/// Evenly spaced elements of an array, and their cells of the working type `T`. A thread moves
/// every `step`th from `first` on, in chunks of 16 bytes of cells where the addresses allow.
template <class T>
struct Strand {
  const SlideArray& array;
  char* global;
  int64_t step_bytes;
  SharedLine<T> cells;
  int count;
  int first, step;

  /// Complete after `wait_copies()`.
  __device__ __forceinline__ void load() const {
    for_each_walk([&]<int kWidth>(Walk<kWidth> walk) {
      if (array.dtype == kDType) {
        for_each(walk,
                 [](char* from, T* cell) { device::copy_async<kWidth * sizeof(T)>(cell, from); });
      } else if constexpr (kWidth == 1 || kConvertsChunks) {
        with_stored_type<T>(array.dtype, [&]<class In>(std::type_identity<In>) {
          if constexpr (!std::is_same_v<In, T>) load_converting<In>(walk);
        });
      }
    });
  }

  __device__ __forceinline__ void store() const {
    for_each_walk([&]<int kWidth>(Walk<kWidth> walk) {
      const auto store_as = [&]<class Out>(std::type_identity<Out>) {
        for_each(walk, [](char* to, T* cell) {
          store_pack(reinterpret_cast<Out*>(to), converted<Out>(load_pack<kWidth>(cell)));
        });
      };
      if (array.dtype == kDType) return store_as(std::type_identity<T>{});
      if constexpr (kWidth == 1 || kConvertsChunks) {
        if (array.dtype == DType::kFloat16) return store_as(std::type_identity<__half>{});
        if (array.dtype == DType::kBFloat16) return store_as(std::type_identity<__nv_bfloat16>{});
        if constexpr (sizeof(T) == 8) store_as(std::type_identity<float>{});
      }
    });
  }

  __device__ __forceinline__ void fill(T constant) const {
    Pack<T, kChunk> constants;
    for (T& value : constants.at) value = constant;
#pragma unroll 1
    for (int index = first; index < count; index += step) {
      if (array.lines_per_lane == 1) {
        cells[index] = constant;
      } else {
        *reinterpret_cast<Pack<T, kChunk>*>(&cells[index]) = constants;
      }
    }
  }

 private:
  static constexpr int kChunk = 16 / sizeof(T);
  static constexpr bool kConvertsChunks = converts_chunks(sizeof(T));
  static constexpr DType kDType = sizeof(T) == 8 ? DType::kFloat64 : DType::kFloat32;

  /// `kWidth` neighbouring cells at every `step`th index from `first` to before `end`.
  template <int kWidth>
  struct Walk {
    int first, end, step;
  };

  template <class Visit>
  __device__ __forceinline__ void for_each_walk(Visit visit) const {
    // Chunks lie from `head` to before `tail`, and the first starts a sector.
    int head = array.lines_per_lane > 1 ? 0 : count;
    int tail = count;
    int width = 1;
    if (array.has_chunks_along && step_bytes > 0) {
      const auto element = static_cast<int>(reinterpret_cast<uintptr_t>(global)) >>
                           (__ffs(static_cast<int>(step_bytes)) - 1);
      const auto cell = static_cast<int>(__cvta_generic_to_shared(&cells[0]) / sizeof(T));
      if ((element - cell) % kChunk == 0) {
        head = min(count, -element & (2 * kChunk - 1));
        tail -= (count - head) % kChunk;
        width = kChunk;
      }
    }
    visit(Walk<kChunk>{head + first * width, tail, step * width});
#pragma unroll 1
    for (int side = 0; side < (tail < count ? 2 : 1); ++side)
      visit(Walk<1>{side * tail + first, side == 0 ? head : count, step});
  }

  template <int kWidth, class Move>
  __device__ __forceinline__ void for_each(Walk<kWidth> walk, Move move) const {
    char* address = global + walk.first * step_bytes;
#pragma unroll 2
    for (int index = walk.first; index < walk.end; index += walk.step) {
      move(as_global(address), &cells[index]);
      address += walk.step * step_bytes;
    }
  }

  template <class To, class From, int kWidth>
  __device__ __forceinline__ static Pack<To, kWidth> converted(Pack<From, kWidth> from) {
    using Exact = std::conditional_t<std::is_class_v<From>, float, From>;
    Pack<To, kWidth> to;
#pragma unroll
    for (int k = 0; k < kWidth; ++k) to.at[k] = static_cast<To>(static_cast<Exact>(from.at[k]));
    return to;
  }

  /// These loads pass through registers, so a thread starts several before it uses one.
  template <class In, int kWidth>
  __device__ __forceinline__ void load_converting(Walk<kWidth> walk) const {
    constexpr int kBatch = sizeof(T) == 8 ? 4 : kWidth == 1 ? 12 : 6;
    const char* address = global + walk.first * step_bytes;
#pragma unroll 1
    for (int index = walk.first; index < walk.end; index += kBatch * walk.step) {
      const int left = walk.end - index;
      Pack<In, kWidth> batch[kBatch] = {};
#pragma unroll
      for (int k = 0; k < kBatch; ++k, address += walk.step * step_bytes) {
        if (k * walk.step < left)
          batch[k] = load_pack<kWidth>(reinterpret_cast<const In*>(as_global(address)));
      }
#pragma unroll
      for (int k = 0; k < kBatch; ++k) {
        if (k * walk.step < left)
          *reinterpret_cast<Pack<T, kWidth>*>(&cells[index + k * walk.step]) =
              converted<T>(batch[k]);
      }
    }
  }
};

}  // namespace smemkit
