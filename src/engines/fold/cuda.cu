#include <list>

#include "backend/cuda_device.hpp"
#include "backend/scratch.hpp"
#include "engines/common/arena_launch.cuh"
#include "engines/common/grid.hpp"
#include "engines/fold/channel_kernel.cuh"
#include "engines/fold/chunk_kernel.cuh"
#include "engines/fold/element_kernel.cuh"
#include "engines/fold/state_kernel.cuh"
#include "operators/table.hpp"

namespace smemkit {
namespace {

/// The operators that gain from kernels for chunks. Heavier ones are faster in tiles.
template <class Op>
constexpr bool kFoldsChunks = operators::kIsOneOf<Op, operators::Sum<float>, operators::Mean<float>,
                                                  operators::Extreme<float>>;

template <class Op, int kPerChunk>
auto chunk_kernel(const ChunkPass& pass) {
  return pass.keeps_last_axis ? fold_chunks_kernel<Op, kPerChunk, kPerChunk>
                              : fold_chunks_kernel<Op, kPerChunk, 1>;
}

/// Folds the elements, as far as one pass can, to where `next_target()` then says.
template <class Op, class NextTarget, class State = typename Op::State>
FoldTarget launch_first_pass(const FoldProblem& problem, const Op& op, Axes& axes,
                             const NextTarget& next_target, Stream stream) {
  const int sm_count = gpu_limits(problem.device).sm_count;
  if constexpr (kFoldsChunks<Op>) {
    if (const auto pass = plan_chunk_pass(problem, sizeof(State), sm_count, axes)) {
      const FoldTarget target = next_target();
      launch_with_arena(
          size_of(pass->dtype) == 4 ? chunk_kernel<Op, 4>(*pass) : chunk_kernel<Op, 8>(*pass),
          {grid_of(pass->blocks), kFoldThreads, 0, stream.handle}, *pass, op, target);
      return target;
    }
  }
  const ElementPass pass =
      plan_element_pass(problem, sizeof(State), sm_count * kFoldBlocksPerSm, axes);
  const device::Arena<char> arena{pass.in.shared_bytes};
  const FoldTarget target = next_target();
  launch_with_arena<sizeof(TeamStorage<State>)>(
      fold_kernel<Op>, {grid_of(pass.blocks), kFoldThreads, arena.bytes(), stream.handle}, pass, op,
      arena, target);
  return target;
}

template <class Op, class State = typename Op::State>
void launch_passes(const FoldProblem& problem, const Op& op, Stream stream) {
  Axes axes = simplified(problem.axes, FoldProblem::kIn);
  if constexpr (kFoldsChunks<Op>) {
    if (const auto pass = plan_channel_pass(problem, axes)) {
      return launch_with_arena(
          size_of(pass->dtype) == 4 ? fold_channels_kernel<Op, 4> : fold_channels_kernel<Op, 8>,
          {grid_of(pass->blocks), kChannelThreads, 0, stream.handle}, *pass, op);
    }
  }
  std::list<Scratch> partials;
  const auto next_target = [&]() -> FoldTarget {
    if (is_finished(axes)) {
      return {static_cast<char*>(problem.out), problem.op.out,
              static_cast<int>(size_of(problem.op.out)), problem.writes_states};
    }
    partials.emplace_back(size_of(axes) * sizeof(State), problem.device, stream);
    return {.data = partials.back().data<char>(), .takes_states = true};
  };

  const void* states = problem.in;
  if (!problem.reads_states) {
    states = launch_first_pass(problem, op, axes, next_target, stream).data;
    if (is_finished(axes)) return;
  }
  do {
    const StatePass pass = plan_state_pass(axes);
    const FoldTarget target = next_target();
    launch_early(merge_kernel<Op>, {grid_of(pass.blocks), kFoldThreads, 0, stream.handle}, pass, op,
                 static_cast<const State*>(states), target);
    states = target.data;
  } while (!is_finished(axes));
}

}  // namespace

void fold_cuda(const FoldProblem& problem, Stream stream) {
  operators::visit_fold_operator<operators::Backend::kGpu>(
      problem.op, [&](const auto& op) { launch_passes(problem, op, stream); });
}

}  // namespace smemkit
