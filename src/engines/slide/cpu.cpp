#include <vector>

#include "backend/scratch.hpp"
#include "engines/common/cpu_tiling.hpp"
#include "engines/slide/cpu_pass.hpp"

namespace smemkit {

// One pass per windowed axis, going back and forth between the output and a spare array.
void moving_average_cpu(const MovingAverageProblem& problem, Stream stream) {
  using namespace cpu;
  const View& out = problem.out;
  std::vector<int> axes;
  for (int axis = 0; axis < out.rank(); ++axis) {
    if (problem.window.extents[axis] > 1) axes.push_back(axis);
  }
  if (axes.empty()) axes.push_back(out.rank() - 1);

  const DType spare_dtype = out.dtype() == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32;
  const Scratch spare(axes.size() > 1 ? out.size() * size_of(spare_dtype) : 0, Device::cpu(),
                      stream);
  const int threads = threads_for(out.size(), 2.0 * out.size());
  std::vector<AveragePass> passes;
  std::size_t pass_bytes = 0;
  for (const int axis : axes) {
    const bool ends_in_out = (axes.size() - passes.size()) % 2 == 1;
    passes.push_back({passes.empty() ? problem.in : passes.back().out,
                      ends_in_out ? out : dense_like(out, spare.data(), spare_dtype), axis,
                      problem.window.extents[axis], problem.window.before[axis], problem.mode,
                      problem.cval});
    pass_bytes = std::max(pass_bytes, scratch_bytes(passes.back(), threads));
  }
  // All memory is taken first, so that running out of it leaves the output as it was.
  const Scratch pass_scratch(pass_bytes, Device::cpu(), stream);
  for (const AveragePass& pass : passes) run_pass(pass, threads, pass_scratch.data());
}

}  // namespace smemkit
