#include <algorithm>
#include <vector>

#include "backend/scratch.hpp"
#include "engines/average/problem.hpp"
#include "engines/common/cpu_tiling.hpp"
#include "engines/slide/problem.hpp"

namespace smemkit {

// One slide per windowed axis, going back and forth between the output and a spare array.
void moving_average_cpu(const MovingAverageProblem& problem, Stream stream) {
  const View& out = problem.out;
  std::vector<int> axes;
  for (int axis = 0; axis < out.rank(); ++axis) {
    if (problem.window.extents[axis] > 1) axes.push_back(axis);
  }
  const auto& boundaries = problem.window.boundaries;
  if (!std::ranges::all_of(
          axes, [&](int axis) { return boundaries[axis].is_like(boundaries[axes[0]]); })) {
    std::ranges::sort(axes, {}, [&](int axis) { return boundaries[axis].precedence; });
  }
  if (axes.empty()) axes.push_back(out.rank() - 1);

  const DType spare_dtype = out.dtype() == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32;
  const Scratch spare(axes.size() > 1 ? out.size() * size_of(spare_dtype) : 0, Device::cpu(),
                      stream);
  std::vector<SlideProblem> slides;
  std::size_t slide_bytes = 0;
  for (const int axis : axes) {
    const bool ends_in_out = (axes.size() - slides.size()) % 2 == 1;
    const int64_t window = problem.window.extents[axis];
    slides.push_back({slides.empty() ? problem.in : slides.back().out,
                      ends_in_out ? out : cpu::dense_like(out, spare.data(), spare_dtype), axis,
                      window, -problem.window.before[axis], boundaries[axis].mode,
                      boundaries[axis].cval,
                      operators::ScaledSumChoice{static_cast<double>(window)}});
    slide_bytes = std::max(slide_bytes, kSlideCpu.scratch_bytes(slides.back()));
  }
  // All memory is taken first, so that running out of it leaves the output as it was.
  const Scratch scratch(slide_bytes, Device::cpu(), stream);
  for (const SlideProblem& slide : slides) kSlideCpu.run(slide, scratch.data(), stream);
}

}  // namespace smemkit
