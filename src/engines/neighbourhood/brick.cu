#include <type_traits>
#include <utility>

#include "backend/visit_dtype.hpp"
#include "engines/common/arena_launch.cuh"
#include "engines/common/grid.hpp"
#include "engines/neighbourhood/brick_rows.cuh"
#include "engines/neighbourhood/brick_sums.cuh"
#include "smemkit/device/arena.cuh"

namespace smemkit {
namespace {

/// The cells, and the rows of the inputs and of the results.
using BrickArena = device::Arena<float, char*, char*>;

__global__ void __launch_bounds__(kBrickThreads, kBricksPerSm)
    brick_kernel(const __grid_constant__ BrickJob job, BrickArena arena) {
  float* cells = arena.get<0>();
#pragma unroll 1
  for (int row = threadIdx.x; row < job.in.rows; row += kBrickThreads) {
    arena.get<1>()[row] = brick_row(job, job.in, job.mode, row);
    prefetch_brick_row(job, arena.get<1>()[row]);
  }
  // A brick has few rows, so other warps list those of the results.
#pragma unroll 1
  for (int row = kBrickThreads - 1 - threadIdx.x; row < job.out.rows; row += kBrickThreads)
    arena.get<2>()[row] = brick_row(job, job.out, Mode::kConstant, row);
  if (threadIdx.x == 0) cells[job.constant_cell] = job.cval;
  __syncthreads();

  const BrickRows inputs(job, job.in, arena.get<1>(), cells);
  visit_real<__half, __nv_bfloat16>(job.in.dtype, [&]<class In>(std::type_identity<In>) {
    if constexpr (std::is_same_v<Working<In>, float>) inputs.load<In>();
  });
  __syncthreads();

  [&]<int... kWindows>(std::integer_sequence<int, kWindows...>) {
    ((job.window == kWindows ? sum_brick<kWindows>(job, cells) : void()), ...);
  }(std::make_integer_sequence<int, std::extent_v<decltype(kBrickWindows)>>{});
  __syncthreads();

  const BrickRows results(job, job.out, arena.get<2>(), cells);
  if (job.out.dtype == DType::kFloat16) return results.store<__half>();
  if (job.out.dtype == DType::kBFloat16) return results.store<__nv_bfloat16>();
  results.store<float>();
}

}  // namespace

void launch_bricks(const BrickJob& job, Stream stream) {
  const BrickArena arena{job.cells, job.in.rows, job.out.rows};
  launch_with_arena(brick_kernel,
                    {grid_of(job.bricks), kBrickThreads, arena.bytes(), stream.handle}, job, arena);
}

}  // namespace smemkit
