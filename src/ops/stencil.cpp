#include "backend/invalid_argument.hpp"
#include "backend/invalid_type.hpp"
#include "backend/shape.hpp"
#include "engines/cascade/cpu.hpp"
#include "engines/neighbourhood/stencil_problem.hpp"
#include "ops/arguments/validate.hpp"
#include "ops/arguments/window.hpp"
#include "ops/bound_op.hpp"

namespace smemkit {
namespace {

constexpr std::string_view kStencil = "stencil";

Dims axes_of(const ArraySpec& in, const ArraySpec& weights, const StencilOptions& options) {
  const int rank = weights.shape.size();
  const int64_t count = checked_size(kStencil, weights);
  if (rank < 1 || rank > 3 || count < 1 || count > kMostTaps) {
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

Window window_of(const ArraySpec& in, const ArraySpec& weights, const StencilOptions& options) {
  return place_window(kStencil, weights.shape, WindowPlacement(options),
                      axes_of(in, weights, options), in.shape.size());
}

ArraySpec result_of(const ArraySpec& in, const std::optional<ArraySpec>& source,
                    const ArraySpec& weights, const StencilOptions& options) {
  require_real(kStencil, "in", in);
  require_real(kStencil, "weights", weights);
  require_steps(kStencil, options.steps, 0);
  window_of(in, weights, options);
  const ArraySpec result{filter_result_type(kStencil, in.dtype, options.dtype), in.shape};
  if (source && source->dtype != result.dtype) {
    throw_invalid_type(kStencil, "source has type {}; expected the result's, {}",
                       name_of(source->dtype), name_of(result.dtype));
  }
  if (source && broadcast_shape(in.shape, source->shape) != in.shape) {
    throw_invalid(kStencil, "source has shape {}; expected one that broadcasts to {}",
                  to_string(source->shape), to_string(in.shape));
  }
  return result;
}

StencilProblem problem_of(const View& in, const View& weights, const View& out,
                          const StencilOptions& options) {
  if (options.steps == 0) {
    static constexpr double kIdentity = 1.0;
    return problem_of(in, View(&kIdentity, {1}), out, {});
  }
  const Window window = window_of(in.spec(), weights.spec(), options);
  StencilProblem problem{in, out,
                         placed_on(window, weights, axes_of(in.spec(), weights.spec(), options)),
                         window, options.steps};
  if (options.source) problem.source = broadcast_to(*options.source, out.shape());
  return problem;
}

ops::Split stencil_split(ops::Specs in, const ops::StencilArguments& arguments) {
  ops::HaloSplit halo = halo_of(window_of(in.front(), in.back(), arguments.options));
  halo.scratch_arrays = int{arguments.options.steps > 1};
  halo.steps = arguments.options.steps;
  halo.with_steps = [arguments](int64_t steps) {
    ops::StencilArguments changed = arguments;
    changed.options.steps = steps;
    return ops::bind_op(changed);
  };
  return ops::split_over(in.front().shape, in.first(in.size() - 1), halo);
}

}  // namespace

ArraySpec stencil_result(const ArraySpec& in, const ArraySpec& weights,
                         const StencilOptions& options) {
  return result_of(in, options.source ? std::optional(options.source->spec()) : std::nullopt,
                   weights, options);
}

void stencil(const View& in, const View& weights, const View& out, const StencilOptions& options,
             Stream stream) {
  const ArraySpec result = stencil_result(in.spec(), weights.spec(), options);
  const bool weights_cross_over = out.device().is_cuda() && !weights.device().is_cuda();
  // `in` stands in for an array that is not there to check.
  const CheckedCall call(kStencil,
                         {{"in", in},
                          {"weights", weights_cross_over ? in : weights},
                          {"source", options.source.value_or(in)}},
                         out, result);
  if (out.size() == 0) return;
  const StencilProblem problem = problem_of(in, weights, out, options);
  if (call.on_gpu()) return stencil_cuda(problem, stream);
  if (!cascade::try_stencil_on_cpu(problem, stream)) stencil_cpu(problem, stream);
}

ops::BoundOp ops::bind_op(const StencilArguments& arguments) {
  const auto result = [=](Specs in) {
    return result_of(in.front(), arguments.has_source ? std::optional(in[1]) : std::nullopt,
                     in.back(), arguments.options);
  };
  const auto apply = [=](Views in, const View& out, Stream stream) {
    StencilOptions options = arguments.options;
    if (arguments.has_source) options.source = in[1];
    stencil(in.front(), in.back(), out, options, stream);
  };
  return {.name = kStencil, .result = result, .apply = apply, .split = [=](Specs in, Device) {
            return stencil_split(in, arguments);
          }};
}

}  // namespace smemkit
