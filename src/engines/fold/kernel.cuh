#pragma once

#include "engines/common/occupancy.cuh"
#include "engines/common/operators.cuh"
#include "engines/common/staged_tile.cuh"
#include "engines/fold/plan.hpp"
#include "smemkit/device/arena.cuh"
#include "smemkit/device/block_reduce.cuh"

namespace smemkit {

/// Where a pass's results go.
struct ReduceOutput {
  void* data;
  DType dtype;
  int64_t mean_of;  ///< The count to divide by, or -1.
};

template <class In, class Acc>
__device__ __forceinline__ void store_result(const ReduceOutput& out, int64_t offset, Acc value) {
  if constexpr (std::is_floating_point_v<Acc>) {
    if (out.mean_of >= 0) value /= static_cast<Acc>(out.mean_of);
    if (sizeof(Acc) == 4 && out.dtype == DType::kFloat16) {
      static_cast<__half*>(out.data)[offset] = static_cast<float>(value);
    } else if (sizeof(Acc) == 4 && out.dtype == DType::kBFloat16) {
      static_cast<__nv_bfloat16*>(out.data)[offset] = static_cast<float>(value);
    } else if (out.dtype == DType::kFloat32) {
      static_cast<float*>(out.data)[offset] = static_cast<float>(value);
    } else {
      static_cast<Acc*>(out.data)[offset] = value;
    }
  } else if constexpr (sizeof(Acc) == 8) {
    if (out.mean_of >= 0) {
      static_cast<double*>(out.data)[offset] =
          static_cast<double>(static_cast<int64_t>(value)) / static_cast<double>(out.mean_of);
    } else {
      static_cast<Acc*>(out.data)[offset] = value;
    }
  } else {
    static_cast<In*>(out.data)[offset] = static_cast<In>(value);
  }
}

/// Combines `count` elements `step` bytes apart, starting `skip` steps in and wrapping round.
template <class In, class Op, class Acc>
__device__ __forceinline__ Acc fold(const char* first, int step, int count, bool rotates, int skip,
                                    Acc total) {
  if (!rotates) {
#pragma unroll 8
    for (int done = 0; done < count; ++done, first += step) {
      total = Op{}(total, static_cast<Acc>(*reinterpret_cast<const In*>(first)));
    }
    return total;
  }
  const int span = count * step;
  int offset = skip * step;
#pragma unroll 4
  for (int done = 0; done < count; ++done) {
    total = Op{}(total, static_cast<Acc>(*reinterpret_cast<const In*>(first + offset)));
    offset += step;
    if (offset == span) offset = 0;
  }
  return total;
}

template <class In, class Op, class Acc>
__global__ void __launch_bounds__(kReduceThreads, blocks_per_sm(6, kReduceThreads))
    reduce_kernel(const __grid_constant__ ReducePass pass, device::Arena<char> arena,
                  ReduceOutput out, Acc identity) {
  __shared__ device::BlockReduceStorage<Acc, kReduceThreads> whole_block;
  __shared__ Acc partials[kReduceThreads];
  const Op op;
  const int tile_cols = pass.in.tile_cols.value();
  const int team = 1 << pass.team_log2;

  const int64_t part = pass.strips.divide(blockIdx.x);
  const int64_t first_col = (blockIdx.x - part * pass.strips.value()) * tile_cols;
  const int64_t split = pass.splits.remainder(part);
  const int64_t first_line = pass.splits.divide(part) * pass.lines_per_tile;
  const int lines = static_cast<int>(min(pass.lines - first_line, int64_t{pass.lines_per_tile}));
  const int cols = static_cast<int>(min(pass.in.cols - first_col, int64_t{tile_cols}));
  const int64_t first_row = first_line * pass.length + split * pass.rows_per_block;
  const int rows =
      static_cast<int>(min(pass.length - split * pass.rows_per_block, pass.rows_per_block));

  // Several rounds happen only with short lines, which are all in the one tile that round 0 loads.
  const int workers = lines * team * tile_cols;
  for (int round = 0; round < workers; round += kReduceThreads) {
    int line = round + threadIdx.x;
    const int col = pass.in.tile_cols.split(line);
    const int member = line & (team - 1);
    line >>= pass.team_log2;
    const bool works = line < lines && col < cols;
    const int skip = ((line >> pass.rotation.shift) * pass.rotation.scale) & pass.rotation.mask;

    Acc total = identity;
    for (int done = 0; done < rows; done += pass.rows_per_tile) {
      const int length = min(rows - done, pass.rows_per_tile);
      const StagedTile<In, kReduceThreads> tile(
          pass.in, {first_row + done, first_col, lines * length, cols}, arena.get<0>());
      if (round == 0) {
        if (done > 0) __syncthreads();
        tile.load();
        __syncthreads();
      }
      const int count = works ? (length - member + team - 1) >> pass.team_log2 : 0;
      total = op(total, fold<In, Op>(tile.address(line * length + member, col),
                                     tile.pitch_bytes() << pass.team_log2, count,
                                     pass.rotation.mask != 0, skip, identity));
    }

    if (team == kReduceThreads) {
      total = device::block_reduce(total, op, whole_block);
    } else {
      for (int half = team / 2; half > 0; half /= 2) {
        if (member >= half && member < 2 * half) partials[threadIdx.x] = total;
        __syncthreads();
        if (works && member < half) total = op(total, partials[threadIdx.x + half * tile_cols]);
      }
    }
    if (works && member == 0) {
      const int64_t result_row = (first_line + line) * pass.splits.value() + split;
      store_result<In>(out, pass.out_offset(result_row * pass.in.cols + first_col + col).of[0],
                       total);
    }
  }
}

}  // namespace smemkit
