#include "engines/scan/warp_lines.hpp"

#include <algorithm>
#include <bit>

#include "engines/common/arithmetic.hpp"

namespace smemkit {

std::optional<WarpLines> plan_warp_lines(const ScanProblem& problem) {
  constexpr int kLanes = 32;
  // On an H100, tiles are as fast for longer lines.
  constexpr int64_t kMostChunks = 256;
  const DType dtype = problem.in.dtype();
  const auto per_chunk = static_cast<int64_t>(16 / size_of(dtype));
  const int64_t length = problem.in.shape()[problem.axis];
  const auto addresses = reinterpret_cast<uintptr_t>(problem.in.data()) |
                         reinterpret_cast<uintptr_t>(problem.out.data());
  if (dtype != problem.out.dtype() || problem.exclusive || problem.reverse ||
      problem.carry.before != nullptr || problem.carry.after != nullptr || addresses % 16 != 0 ||
      length % per_chunk != 0 || length / per_chunk > kMostChunks)
    return std::nullopt;
  const Axes axes = simplified(problem.axes(), ScanProblem::kOut);
  const auto& strides = axes[0].strides;
  if (axes.size() > 1 || strides[ScanProblem::kIn] != 1 || strides[ScanProblem::kOut] != 1 ||
      problem.in.strides()[problem.axis] != 1)
    return std::nullopt;

  const auto chunks = static_cast<int>(length / per_chunk);
  const int team = std::min(static_cast<int>(std::bit_ceil<unsigned>(chunks)), kLanes);
  const int lines_per_team = std::max(kStepsAtOnce / ceil_div(chunks, team), 1);
  const int64_t lines = axes[0].extent / length;
  return WarpLines{.in = problem.in.data(),
                   .out = problem.out.mutable_data(),
                   .dtype = dtype,
                   .lines = lines,
                   .chunks = chunks,
                   .team_log2 = std::countr_zero<unsigned>(team),
                   .lines_per_team = lines_per_team,
                   .blocks = ceil_div(lines, kWarpLineThreads / team * lines_per_team)};
}

}  // namespace smemkit
