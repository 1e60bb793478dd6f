#include <array>

#include "backend/shape.hpp"
#include "engines/scan/problem.hpp"
#include "ops/arguments/result_type.hpp"
#include "ops/arguments/validate.hpp"
#include "ops/bound_op.hpp"
#include "ops/partial.hpp"
#include "ops/split_carry.hpp"

namespace smemkit {
namespace {

operators::Choice operator_of(const ArraySpec& in, const ScanOptions& options) {
  using enum operators::Kind;
  constexpr std::array kKinds{kSum, kProduct, kMin, kMax, kLogSumExp};  // By ScanOp.
  require_real("scan", "in", in);
  require_enumerator("scan", "op", static_cast<int>(options.op), kKinds.size() - 1);
  const operators::Kind kind = kKinds[static_cast<int>(options.op)];
  return {.kind = kind,
          .in = in.dtype,
          .out = result_type("scan", kind, in.dtype, options.dtype),
          .skips_nan = options.skip_nan};
}

ops::Split scan_split(const ArraySpec& in, const ScanOptions& options, Device device) {
  const auto run = [=](ops::Views parts, const View& out, Carry carry, bool /*starts_lines*/,
                       Stream stream) { partial::scan(parts[0], out, options, carry, stream); };
  const int axis = resolve_axis("scan", options.axis, in.shape);
  return ops::split_over(
      in.shape, {&in, 1},
      ops::carry_of(operator_of(in, options), axis, options.reverse, device, run));
}

}  // namespace

ArraySpec scan_result(const ArraySpec& in, const ScanOptions& options) {
  const DType dtype = operator_of(in, options).out;
  resolve_axis("scan", options.axis, in.shape);
  return {dtype, in.shape};
}

void scan(const View& in, const View& out, const ScanOptions& options, Stream stream) {
  partial::scan(in, out, options, {}, stream);
}

void partial::scan(const View& in, const View& out, const ScanOptions& options, Carry carry,
                   Stream stream) {
  const CheckedCall call("scan", {{"in", in}}, out, scan_result(in.spec(), options),
                         InPlace::kAllowed);
  if (out.size() == 0) return;
  const ScanProblem problem{.in = in,
                            .out = out,
                            .axis = resolve_axis("scan", options.axis, in.shape()),
                            .op = operator_of(in.spec(), options),
                            .exclusive = options.exclusive,
                            .reverse = options.reverse,
                            .carry = carry};
  (call.on_gpu() ? scan_cuda : scan_cpu)(problem, stream);
}

std::size_t partial::state_bytes(const ArraySpec& in, const ScanOptions& options, Device device) {
  return scan_state_bytes(operator_of(in, options), device);
}

ops::BoundOp ops::bind_op(const ScanOptions& options) {
  return bind_unary<scan_result, scan, scan_split>("scan", options, /*works_in_place=*/true);
}

}  // namespace smemkit
