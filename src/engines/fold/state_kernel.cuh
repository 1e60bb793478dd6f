#pragma once

#include "engines/common/early_launch.cuh"
#include "engines/fold/team.cuh"

namespace smemkit {

template <class Op, class State = typename Op::State>
__global__ void __launch_bounds__(kFoldThreads)
    merge_kernel(const __grid_constant__ StatePass pass, Op op, const State* in, FoldTarget out) {
  constexpr int kAtOnce = sizeof(State) == 4 ? 16 : sizeof(State) == 8 ? 8 : 4;
  __shared__ TeamStorage<State> storage;
  const int width = 1 << pass.results_per_block_log2;
  const int64_t part = pass.result_groups.divide(blockIdx.x);
  const int64_t result =
      (blockIdx.x - part * pass.result_groups.value()) * width + threadIdx.x % width;
  const Team team{kFoldThreads >> pass.results_per_block_log2, width,
                  static_cast<int>(threadIdx.x >> pass.results_per_block_log2),
                  result < pass.results};

  const int64_t first = part * pass.states_per_part;
  const auto count = static_cast<int>(min(pass.length - first, int64_t{pass.states_per_part}));
  const State* states = in + pass.result_offset(result).of[0] + first * pass.state_step;
  const int64_t out_offset = pass.out_offset(part * pass.results + result).of[0];

  wait_for_earlier_kernel();
  State total = op.identity();
#pragma unroll 1
  for (int next = team.member; team.works && next < count;) {
    State batch[kAtOnce];
#pragma unroll
    for (State& state : batch) {
      state = next < count ? states[next * pass.state_step] : op.identity();
      next += team.size;
    }
#pragma unroll
    for (const State& state : batch) total = Combiner<Op>{op}(total, state);
  }
  total = team.combine(op, total, storage);
  if (team.works && team.member == 0) out.put(op, out_offset, total);
}

}  // namespace smemkit
