#include "engines/common/grid.hpp"
#include "engines/common/transfers.cuh"
#include "engines/permute/permute_plan.hpp"
#include "smemkit/device/arena.cuh"
#include "smemkit/device/launch.cuh"

namespace smemkit {
namespace {

/// Where in the tile the words of one packed store lie, from the start of their period.
template <int kCount>
struct alignas(kCount * sizeof(uint16_t)) PackOffsets {
  uint16_t at[kCount];
};

/// The tile, the input's rows, the output's rows, and one PackOffsets per word of a period.
using PermuteArena = device::Arena<char, RowPlace, RowPlace, uint16_t>;

/// Steps left along the plan's two cut axes, from this tile's start.
struct Remaining {
  int first;
  int second;

  [[nodiscard]] __device__ int along(int cut) const {
    return cut < 0 ? INT32_MAX : cut == 0 ? first : second;
  }
};

__device__ __forceinline__ void list_rows(RowPlace* rows, const TileSide& side, char* global,
                                          int shared, Remaining remaining) {
  const int bytes = min(side.run_steps, remaining.along(side.run_cut)) * side.run_step_bytes;
#pragma unroll 1
  for (int row = threadIdx.x; row < side.rows; row += kPermuteThreads) {
    RowPlace place{global, shared, bytes};
    int rest = row;
#pragma unroll 1
    for (int k = 0; k < side.row_rank; ++k) {
      const TileAxis& axis = side.row_axes[k];
      const int index = axis.extent.split(rest);
      place.global += index * axis.global_stride;
      place.shared += index * axis.shared_stride;
      if (index >= remaining.along(axis.cut)) place.bytes = 0;
    }
    rows[row] = place;
  }
}

template <int kPack>
__device__ __forceinline__ void list_pack_offsets(uint16_t* offsets, const PermutePlan& plan) {
#pragma unroll 1
  for (int slot = threadIdx.x; slot < plan.period.value() * kPack; slot += kPermuteThreads) {
    int rest = slot / kPack + slot % kPack;
    int offset = 0;
    const int last = plan.run_rank - 1;
#pragma unroll 1
    for (int k = 0; k < last; ++k) {
      offset += plan.run_axes[k].extent.split(rest) * plan.run_axes[k].shared_stride;
    }
    offsets[slot] = static_cast<uint16_t>(offset + rest * plan.run_axes[last].shared_stride);
  }
}

template <int kWordBytes>
__global__ void __launch_bounds__(kPermuteThreads)
    permute_kernel(const __grid_constant__ PermutePlan plan, PermuteArena arena) {
  using Word = device::Word<kWordBytes>;
  constexpr int kPackBytes = kWordBytes < 4 ? 4 : kWordBytes;
  constexpr int kPack = kPackBytes / kWordBytes;
  char* tile = arena.get<0>();
  RowPlace* in_rows = arena.get<1>();
  RowPlace* out_rows = arena.get<2>();
  const auto* pack_offsets = reinterpret_cast<const PackOffsets<kPack>*>(arena.get<3>());
  const auto cell = [&](int byte) {
    return tile + (byte ^ ((byte >> plan.swizzle_shift) & plan.swizzle_mask));
  };

  const auto offsets = plan.tile_offsets(blockIdx.x);
  const auto starts = plan.cut_starts(blockIdx.x);
  const auto left = [&](int cut) {
    return static_cast<int>(min(plan.cut_extents[cut] - starts.of[cut], int64_t{INT32_MAX}));
  };
  const Remaining remaining{left(0), left(1)};
  char* in = const_cast<char*>(plan.in) + offsets.of[1];
  const auto first_byte = static_cast<int>(reinterpret_cast<uintptr_t>(in) % kSectorBytes);
  list_rows(in_rows, plan.load, in, first_byte, remaining);
  __syncthreads();

  const auto in_row = [&](int row) { return in_rows[row]; };
  const auto load = [&](const RowPlace& place, int offset, auto bytes) {
    fetch(cell(place.shared + offset), as_global(place.global) + offset, bytes);
  };
  if (plan.swizzle_mask == 0) {
    device::for_each_transfer<kPermuteThreads, kWordBytes, 16>(
        plan.load.rows, plan.load.chunks_per_row, plan.load.ragged, in_row, load);
  } else {
    device::for_each_transfer<kPermuteThreads, kWordBytes, kPackBytes>(
        plan.load.rows, plan.load.chunks_per_row, plan.load.ragged, in_row, load);
  }
  list_rows(out_rows, plan.store, plan.out + offsets.of[0], first_byte, remaining);
  list_pack_offsets<kPack>(arena.get<3>(), plan);
  device::wait_copies();
  __syncthreads();

  const int period_stride = plan.run_axes[plan.run_rank - 1].shared_stride;
  const auto store = [&](const RowPlace& place, int offset, auto bytes) {
    constexpr int kCount = decltype(bytes)::value / kWordBytes;
    int periods = static_cast<unsigned>(offset) / kWordBytes;
    const PackOffsets<kPack> within = pack_offsets[plan.period.split(periods)];
    const int first = place.shared + periods * period_stride;
    device::Word<kCount * kWordBytes> packed =
        *reinterpret_cast<const Word*>(cell(first + within.at[0]));
    if constexpr (kPack > 1) {
#pragma unroll
      for (int k = 1; k < kCount; ++k) {
        packed += *reinterpret_cast<const Word*>(cell(first + within.at[k])) *
                  (1U << (8 * kWordBytes * k));
      }
    }
    *reinterpret_cast<decltype(packed)*>(as_global(place.global) + offset) = packed;
  };
  device::for_each_transfer<kPermuteThreads, kWordBytes, kPackBytes>(
      plan.store.rows, plan.store.chunks_per_row, plan.store.ragged,
      [&](int row) { return out_rows[row]; }, store);
}

}  // namespace

bool try_permute(const WordCopy& copy, Stream stream) {
  const std::optional<PermutePlan> plan = plan_permute(copy);
  if (!plan) return false;
  const int word = copy.word_bytes;
  const PermuteArena arena{plan->shared_bytes, plan->load.rows, plan->store.rows,
                           plan->period.value() * (word < 4 ? 4 / word : 1)};
  const auto kernel = word == 1   ? permute_kernel<1>
                      : word == 2 ? permute_kernel<2>
                      : word == 4 ? permute_kernel<4>
                      : word == 8 ? permute_kernel<8>
                                  : permute_kernel<16>;
  device::launch(kernel, {grid_of(plan->tiles), kPermuteThreads, arena.bytes(), stream.handle},
                 *plan, arena);
  return true;
}

}  // namespace smemkit
