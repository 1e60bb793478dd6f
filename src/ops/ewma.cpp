#include <cmath>
#include <numbers>

#include "backend/dtype_traits.hpp"
#include "backend/invalid_argument.hpp"
#include "backend/shape.hpp"
#include "engines/scan/problem.hpp"
#include "ops/arguments/validate.hpp"
#include "ops/bound_op.hpp"
#include "ops/partial.hpp"
#include "ops/split_carry.hpp"

namespace smemkit {
namespace {

double alpha_of(const EwmaOptions& options) {
  const int rates = int{options.alpha.has_value()} + int{options.span.has_value()} +
                    int{options.halflife.has_value()};
  if (rates != 1) {
    throw_invalid("ewma", "{} of alpha, span and halflife are given; expected exactly one", rates);
  }
  if (options.alpha) {
    if (*options.alpha > 0 && *options.alpha <= 1) return *options.alpha;
    throw_invalid("ewma", "alpha is {}; expected a number above 0, and at most 1", *options.alpha);
  }
  if (options.span) {
    if (*options.span >= 1 && std::isfinite(*options.span)) return 2 / (*options.span + 1);
    throw_invalid("ewma", "span is {}; expected a finite number of at least 1", *options.span);
  }
  const double halflife = options.halflife.value_or(0);
  if (halflife > 0 && std::isfinite(halflife)) return -std::expm1(-std::numbers::ln2 / halflife);
  throw_invalid("ewma", "halflife is {}; expected a finite number above 0", halflife);
}

operators::Choice operator_of(const ArraySpec& in, const EwmaOptions& options) {
  require_real("ewma", "in", in);
  if (options.min_count < 0 || options.min_count > INT32_MAX)
    throw_invalid("ewma", "min_count is {}; expected 0 to 2^31 - 1", options.min_count);
  return {.kind = options.adjust ? operators::Kind::kAdjustedEwma : operators::Kind::kRecursiveEwma,
          .in = in.dtype,
          .out = filter_dtype(in.dtype),
          .alpha = alpha_of(options),
          .min_count = options.min_count};
}

ops::Split ewma_split(const ArraySpec& in, const EwmaOptions& options, Device device) {
  const auto run = [=](ops::Views parts, const View& out, Carry carry, bool /*starts_lines*/,
                       Stream stream) { partial::ewma(parts[0], out, options, carry, stream); };
  const int axis = resolve_axis("ewma", options.axis, in.shape);
  return ops::split_over(in.shape, {&in, 1},
                         ops::carry_of(operator_of(in, options), axis, false, device, run));
}

}  // namespace

ArraySpec ewma_result(const ArraySpec& in, const EwmaOptions& options) {
  const DType dtype = operator_of(in, options).out;
  resolve_axis("ewma", options.axis, in.shape);
  return {dtype, in.shape};
}

void ewma(const View& in, const View& out, const EwmaOptions& options, Stream stream) {
  partial::ewma(in, out, options, {}, stream);
}

void partial::ewma(const View& in, const View& out, const EwmaOptions& options, Carry carry,
                   Stream stream) {
  const CheckedCall call("ewma", {{"in", in}}, out, ewma_result(in.spec(), options),
                         InPlace::kAllowed);
  if (out.size() == 0) return;
  const ScanProblem problem{.in = in,
                            .out = out,
                            .axis = resolve_axis("ewma", options.axis, in.shape()),
                            .op = operator_of(in.spec(), options),
                            .carry = carry};
  (call.on_gpu() ? scan_cuda : scan_cpu)(problem, stream);
}

std::size_t partial::state_bytes(const ArraySpec& in, const EwmaOptions& options, Device device) {
  return scan_state_bytes(operator_of(in, options), device);
}

ops::BoundOp ops::bind_op(const EwmaOptions& options) {
  return bind_unary<ewma_result, ewma, ewma_split>("ewma", options, /*works_in_place=*/true);
}

}  // namespace smemkit
