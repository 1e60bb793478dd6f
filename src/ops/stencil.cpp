#include "backend/dtype_traits.hpp"
#include "backend/invalid_argument.hpp"
#include "backend/shape.hpp"
#include "engines/neighbourhood/stencil_problem.hpp"
#include "ops/arguments/validate.hpp"
#include "ops/arguments/window.hpp"
#include "ops/bound_op.hpp"

namespace smemkit {
namespace {

constexpr std::string_view kStencil = "stencil";
constexpr int64_t kMostWeights = int64_t{1} << 20;
constexpr int64_t kMostSteps = INT32_MAX;

Dims axes_of(const ArraySpec& in, const ArraySpec& weights, const StencilOptions& options) {
  const int rank = weights.shape.size();
  const int64_t count = checked_size(kStencil, weights);
  if (rank < 1 || rank > 3 || count < 1 || count > kMostWeights) {
    throw_invalid(kStencil, "weights has shape {}; expected rank 1 to 3, and 1 to 2^20 elements",
                  to_string(weights.shape));
  }
  const Dims axes = resolve_window_axes(kStencil, options.axes, rank, in.shape);
  if (axes.size() != rank) {
    throw_invalid(kStencil,
                  "axes {} do not fit weights of shape {}; expected one per axis of the weights",
                  to_string(options.axes), to_string(weights.shape));
  }
  return axes;
}

StencilProblem problem_of(const View& in, const View& weights, const View& out,
                          const StencilOptions& options) {
  const Dims axes = axes_of(in.spec(), weights.spec(), options);
  if (options.steps == 0) {
    static constexpr double kIdentity = 1.0;
    return problem_of(in, View(&kIdentity, {1}), out, {});
  }
  const Window window = place_window(kStencil, weights.shape(), options.origin, axes, in.rank());
  Dims strides;
  for (int axis = 0; axis < in.rank(); ++axis) strides.push_back(0);
  for (int axis = 0; axis < axes.size(); ++axis) {
    strides[static_cast<int>(axes[axis])] = weights.strides()[axis];
  }
  const View placed(weights.data(), weights.dtype(), window.extents, weights.device(), strides);
  return {in, out, placed, window, options.steps, options.mode, options.cval};
}

ops::Split stencil_split(const ArraySpec& in, const ArraySpec& weights,
                         const StencilOptions& options) {
  const Dims axes = axes_of(in, weights, options);
  ops::HaloSplit halo = halo_of(
      place_window(kStencil, weights.shape, options.origin, axes, in.shape.size()), options.mode);
  halo.scratch_arrays = int{options.steps > 1};
  halo.steps = options.steps;
  halo.with_steps = [options](int64_t steps) {
    StencilOptions changed = options;
    changed.steps = steps;
    return ops::bind_op(changed);
  };
  return ops::split_over(in.shape, {&in, 1}, halo);
}

}  // namespace

ArraySpec stencil_result(const ArraySpec& in, const ArraySpec& weights,
                         const StencilOptions& options) {
  require_real(kStencil, "in", in);
  require_real(kStencil, "weights", weights);
  require_enumerator(kStencil, "mode", options.mode, Mode::kConstant);
  if (options.steps < 0 || options.steps > kMostSteps) {
    throw_invalid(kStencil, "steps is {}; expected 0 to {}", options.steps, kMostSteps);
  }
  place_window(kStencil, weights.shape, options.origin, axes_of(in, weights, options),
               in.shape.size());
  return {filter_dtype(in.dtype), in.shape};
}

void stencil(const View& in, const View& weights, const View& out, const StencilOptions& options,
             Stream stream) {
  const ArraySpec result = stencil_result(in.spec(), weights.spec(), options);
  const bool weights_cross_over = out.device().is_cuda() && !weights.device().is_cuda();
  const CheckedCall call =
      weights_cross_over ? CheckedCall(kStencil, {{"in", in}}, out, result)
                         : CheckedCall(kStencil, {{"in", in}, {"weights", weights}}, out, result);
  if (out.size() == 0) return;
  (call.on_gpu() ? stencil_cuda : stencil_cpu)(problem_of(in, weights, out, options), stream);
}

ops::BoundOp ops::bind_op(const StencilOptions& options) {
  return {.name = kStencil,
          .result = [=](Specs in) { return stencil_result(in[0], in[1], options); },
          .apply = [=](Views in, const View& out,
                       Stream stream) { stencil(in[0], in[1], out, options, stream); },
          .split = [=](Specs in, Device) { return stencil_split(in[0], in[1], options); }};
}

}  // namespace smemkit
