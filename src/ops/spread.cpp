#include "backend/invalid_argument.hpp"
#include "engines/neighbourhood/stencil_problem.hpp"
#include "engines/spread/problem.hpp"
#include "ops/arguments/validate.hpp"
#include "ops/arguments/window.hpp"
#include "ops/for_ndimage.hpp"

namespace smemkit {
namespace {

constexpr std::string_view kSpread = "spread";

ArraySpec spread_result(ops::Specs in) {
  for (const ArraySpec& spec : in) require_real(kSpread, "in", spec);
  if (in.back().shape != in.front().shape) {
    throw_invalid(kSpread, "mask has shape {}; expected {}", to_string(in.back().shape),
                  to_string(in.front().shape));
  }
  return {DType::kBool, in.front().shape};
}

void run_spread(ops::Views in, const View& out, const ops::SpreadOptions& options, Stream stream) {
  const CheckedCall call(kSpread, {{"in", in.front()}, {"mask", in.back()}}, out,
                         spread_result(ops::specs_of(in)));
  if (call.on_gpu()) throw_invalid(kSpread, "in is on a GPU; expected a host array");
  const Dims axes = resolve_window_axes(kSpread, options.axes, options.size.size(), out.shape());
  const View footprint(options.footprint.data(), options.size);
  if (axes.size() != footprint.rank() || footprint.size() != std::ssize(options.footprint))
    throw_invalid(kSpread, "the footprint does not fit size {}", to_string(options.size));
  const Window window =
      place_window(kSpread, options.size,
                   WindowPlacement(RankFilterOptions{.origin = options.origin}), axes, out.rank());
  if (out.size() == 0) return;
  const spread::Problem problem{.in = in.front(),
                                .mask = in.size() > 1 ? std::optional(in.back()) : std::nullopt,
                                .out = out,
                                .window = window,
                                .footprint = read_weights(placed_on(window, footprint, axes)),
                                .border = options.border,
                                .dilations = options.dilations,
                                .steps = options.steps};
  if (spread::run_on_cpu(problem, stream)) return;
  throw_invalid(kSpread,
                "iterations is under 1, but the result never stops changing; "
                "expected a count, or a structure that holds its centre");
}

}  // namespace

ops::BoundOp ops::bind_op(const SpreadOptions& options) {
  return {.name = kSpread,
          .result = spread_result,
          .apply = [options](Views in, const View& out, Stream stream) {
            run_spread(in, out, options, stream);
          }};
}

}  // namespace smemkit
