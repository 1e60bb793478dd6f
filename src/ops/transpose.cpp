#include "backend/shape.hpp"
#include "engines/permute/problem.hpp"
#include "ops/arguments/validate.hpp"
#include "ops/bound_op.hpp"

namespace smemkit {
namespace {

ops::Split transpose_split(const ArraySpec& in, const TransposeOptions& options,
                           Device /*device*/) {
  const Dims order = resolve_permutation("transpose", options.axes, in.shape);
  ops::Split split = ops::split_over(permuted(in.shape, order), {&in, 1}, ops::MapSplit{});
  for (int axis = 0; axis < order.size(); ++axis) split.inputs[0][order[axis]] = axis;
  return split;
}

}  // namespace

ArraySpec transpose_result(const ArraySpec& in, const TransposeOptions& options) {
  checked_size("transpose", in);
  return {in.dtype, permuted(in.shape, resolve_permutation("transpose", options.axes, in.shape))};
}

void transpose(const View& in, const View& out, const TransposeOptions& options, Stream stream) {
  const CheckedCall call("transpose", {{"in", in}}, out, transpose_result(in.spec(), options));
  if (out.size() == 0) return;
  (call.on_gpu() ? transpose_cuda : transpose_cpu)({in.transposed(options.axes), out}, stream);
}

ops::BoundOp ops::bind_op(const TransposeOptions& options) {
  return bind_unary<transpose_result, transpose, transpose_split>("transpose", options);
}

}  // namespace smemkit
