#include "backend/cuda_device.hpp"
#include "backend/scratch.hpp"
#include "engines/common/arena_launch.cuh"
#include "engines/common/grid.hpp"
#include "engines/scan/kernel.cuh"
#include "engines/scan/warp_lines.cuh"
#include "operators/table.hpp"

namespace smemkit {
namespace {

template <class Op>
void launch_scan(const ScanProblem& problem, const Op& op, Stream stream) {
  using Element = typename Op::Element;
  using Tree = CarryTree<typename Op::State>;
  if constexpr (operators::kIsOneOf<Op, operators::Sum<float>, operators::Extreme<float>>) {
    if (const auto lines = plan_warp_lines(problem)) {
      return launch_with_arena(
          size_of(lines->dtype) == 4 ? warp_lines_kernel<Op, 4> : warp_lines_kernel<Op, 8>,
          {grid_of(lines->blocks), kWarpLineThreads, 0, stream.handle}, *lines, op);
    }
  }
  const Device gpu = problem.out.device();
  const ScanPlan plan =
      plan_scan(problem, sizeof(typename Op::State), gpu_limits(gpu).shared_bytes_per_block);
  const unsigned grid = grid_of(plan.row_tiles * plan.strips.value());

  const std::size_t tree_bytes = plan.carries ? Tree::bytes(plan.row_tiles, plan.in.cols) : 0;
  const Scratch tree(tree_bytes, gpu, stream);
  if (plan.carries) {
    device::throw_if_failed(cudaMemsetAsync(tree.data(), 0, tree_bytes, stream.handle),
                            "clearing a scan's carries");
  }
  const ScanOperator<Op> scanned{op, operators::start(op, problem.initial.number()),
                                 static_cast<Element>(problem.factor.number())};
  const ScanArena arena{plan.in.shared_bytes, plan.factor.shared_bytes, plan.out_shared_bytes()};
  launch_with_arena<sizeof(ScanStorage<typename Op::State>)>(
      scan_kernel<Op>, {grid, kScanThreads, arena.bytes(), stream.handle}, plan, scanned, arena,
      Tree(tree.data(), plan.row_tiles, plan.in.cols));
}

}  // namespace

void scan_cuda(const ScanProblem& problem, Stream stream) {
  operators::visit_scan_operator<operators::Backend::kGpu>(
      problem.op, [&](const auto& op) { launch_scan(problem, op, stream); });
}

}  // namespace smemkit
