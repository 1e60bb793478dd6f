#include "smemkit/rolling.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "backend/dtype_traits.hpp"
#include "backend/invalid_argument.hpp"
#include "backend/scratch.hpp"
#include "backend/shape.hpp"
#include "engines/cascade/problem.hpp"
#include "engines/slide/problem.hpp"
#include "ops/arguments/validate.hpp"
#include "ops/arguments/window.hpp"
#include "ops/bound_op.hpp"

namespace smemkit {
namespace {

constexpr std::string_view kRolling = "rolling";

/// The positions of a window that precede its result's own.
int64_t positions_before(const RollingOptions& options) {
  return options.center ? options.window / 2 : options.window - 1;
}

/// A slide that writes NaN to `count` of `whole`'s results from `first` on: no window of one
/// element holds two values.
SlideProblem blanking(const SlideProblem& whole, int64_t first, int64_t count) {
  const View& out = whole.out;
  Dims shape = out.shape();
  shape[whole.axis] = count;
  const int64_t offset_bytes =
      first * out.strides()[whole.axis] * static_cast<int64_t>(size_of(out.dtype()));
  void* data = static_cast<std::byte*>(out.mutable_data()) + offset_bytes;
  SlideProblem blank = whole;
  blank.out = View(data, out.dtype(), shape, out.device(), out.strides());
  blank.window = 1;
  blank.start = 0;
  blank.choice = operators::RollingChoice{RollingOp::kSum, 2, 0};
  return blank;
}

std::vector<SlideProblem> slides_of(const View& in, const View& out,
                                    const RollingOptions& options) {
  const int axis = resolve_axis(kRolling, options.axis, in.shape());
  const int64_t min_count = options.min_count.value_or(options.window);
  const int64_t before = positions_before(options);
  const bool counts = options.op == RollingOp::kCount;
  // Past its ends a line holds NaN, which every statistic skips.
  std::vector<SlideProblem> slides{
      {in, out, axis, options.window, -before, Mode::kConstant,
       std::numeric_limits<double>::quiet_NaN(),
       operators::RollingChoice{options.op, counts ? 0 : min_count, options.ddof}}};
  if (!counts) return slides;

  // A count needs `min_count` positions and no values, so it is missing only near the ends.
  const int64_t length = in.shape()[axis];
  if (length < min_count) return {blanking(slides[0], 0, length)};
  const int64_t head = min_count - (options.window - before);
  const int64_t tail = min_count - 1 - before;
  if (head > 0) slides.push_back(blanking(slides[0], 0, head));
  if (tail > 0) slides.push_back(blanking(slides[0], length - tail, tail));
  return slides;
}

/// Past its ends a line holds nothing, so no window need reach further than the line is long.
cascade::Problem median_of(const View& in, const View& out, const RollingOptions& options) {
  const int axis = resolve_axis(kRolling, options.axis, in.shape());
  const int64_t most = in.shape()[axis] - 1;
  const int64_t before = positions_before(options);
  Window window;
  for (int each = 0; each < in.rank(); ++each) {
    window.before.push_back(each == axis ? std::min(before, most) : 0);
    window.extents.push_back(window.before[each] + 1 +
                             (each == axis ? std::min(options.window - 1 - before, most) : 0));
  }
  window.boundaries[axis].mode = Mode::kConstant;
  const int64_t least_count =
      std::clamp<int64_t>(options.min_count.value_or(options.window), 1, window.extents[axis] + 1);
  return {in, out, window, {cascade::Statistic::kMedian, 0, least_count}};
}

ops::Split rolling_split(const ArraySpec& in, const RollingOptions& options, Device /*device*/) {
  const int axis = resolve_axis(kRolling, options.axis, in.shape);
  ops::HaloSplit halo{.scratch_arrays = 1};
  for (int each = 0; each < in.shape.size(); ++each) {
    halo.before.push_back(each == axis ? positions_before(options) : 0);
    halo.after.push_back(each == axis ? options.window - 1 - positions_before(options) : 0);
  }
  return ops::split_over(in.shape, {&in, 1}, halo);
}

}  // namespace

ArraySpec rolling_result(const ArraySpec& in, const RollingOptions& options) {
  require_real(kRolling, "in", in);
  require_enumerator(kRolling, "op", options.op, RollingOp::kMedian);
  const int64_t length = in.shape[resolve_axis(kRolling, options.axis, in.shape)];
  require_window_length(kRolling, options.window);
  if (options.op == RollingOp::kMedian && std::min(options.window, length) > kMostTaps) {
    throw_invalid(kRolling, "window is {}; expected at most 2^20 for a median along {} elements",
                  options.window, length);
  }
  if (const int64_t count = options.min_count.value_or(0); count < 0 || count > options.window)
    throw_invalid(kRolling, "min_count is {}; expected 0 to the window, {}", count, options.window);
  if (options.ddof < 0) throw_invalid(kRolling, "ddof is {}; expected 0 or more", options.ddof);
  return {filter_dtype(in.dtype), in.shape};
}

void rolling(const View& in, const View& out, const RollingOptions& options, Stream stream) {
  const CheckedCall call(kRolling, {{"in", in}}, out, rolling_result(in.spec(), options));
  if (out.size() == 0) return;
  if (options.op == RollingOp::kMedian) {
    return (call.on_gpu() ? cascade::run_on_gpu : cascade::run_on_cpu)(median_of(in, out, options),
                                                                       stream);
  }
  const SlideBackend& backend = call.on_gpu() ? kSlideCuda : kSlideCpu;
  const std::vector<SlideProblem> slides = slides_of(in, out, options);
  std::size_t scratch_bytes = 0;
  for (const SlideProblem& slide : slides)
    scratch_bytes = std::max(scratch_bytes, backend.scratch_bytes(slide));
  const Scratch scratch(scratch_bytes, out.device(), stream);
  for (const SlideProblem& slide : slides) backend.run(slide, scratch.data(), stream);
}

ops::BoundOp ops::bind_op(const RollingOptions& options) {
  return bind_unary<rolling_result, rolling, rolling_split>(kRolling, options);
}

}  // namespace smemkit
