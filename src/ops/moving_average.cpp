#include "backend/dtype_traits.hpp"
#include "backend/invalid_argument.hpp"
#include "engines/average/problem.hpp"
#include "engines/cascade/problem.hpp"
#include "ops/arguments/validate.hpp"
#include "ops/arguments/window.hpp"
#include "ops/bound_op.hpp"

namespace smemkit {
namespace {

constexpr std::string_view kMovingAverage = "moving_average";

Window window_of(const ArraySpec& in, const MovingAverageOptions& options) {
  if (options.window.empty())
    throw_invalid(kMovingAverage, "window is empty; expected a length, as in {{31}}");
  for (const int64_t length : options.window) require_window_length(kMovingAverage, length);
  const Dims axes =
      resolve_window_axes(kMovingAverage, options.axes, options.window.size(), in.shape);
  return place_window(kMovingAverage, options.window, WindowPlacement(options), axes,
                      in.shape.size());
}

ops::Split average_split(const ArraySpec& in, const MovingAverageOptions& options,
                         Device /*device*/) {
  ops::HaloSplit halo = halo_of(window_of(in, options));
  halo.scratch_arrays = 2;  // One to go back and forth with, and a long window's totals.
  return ops::split_over(in.shape, {&in, 1}, halo);
}

}  // namespace

ArraySpec moving_average_result(const ArraySpec& in, const MovingAverageOptions& options) {
  require_real(kMovingAverage, "in", in);
  window_of(in, options);
  const DType dtype = filter_result_type(kMovingAverage, in.dtype, options.dtype);
  if (const int64_t longest = std::ranges::max(options.window);
      dtype != filter_dtype(in.dtype) && longest > kMostTaps) {
    throw_invalid(kMovingAverage, "window is {}; expected at most 2^20 with dtype {}", longest,
                  name_of(dtype));
  }
  return {dtype, in.shape};
}

void moving_average(const View& in, const View& out, const MovingAverageOptions& options,
                    Stream stream) {
  const CheckedCall call(kMovingAverage, {{"in", in}}, out,
                         moving_average_result(in.spec(), options));
  if (out.size() == 0) return;
  const Window window = window_of(in.spec(), options);
  if (out.dtype() == filter_dtype(in.dtype())) {
    (call.on_gpu() ? moving_average_cuda : moving_average_cpu)({in, out, window}, stream);
  } else {
    (call.on_gpu() ? cascade::run_on_gpu : cascade::run_on_cpu)(
        {in, out, window, {cascade::Statistic::kMean}, true}, stream);
  }
}

ops::BoundOp ops::bind_op(const MovingAverageOptions& options) {
  return bind_unary<moving_average_result, moving_average, average_split>(kMovingAverage, options);
}

}  // namespace smemkit
