#include <bitset>

#include "backend/dtype_traits.hpp"
#include "backend/invalid_argument.hpp"
#include "backend/shape.hpp"
#include "engines/fold/problem.hpp"
#include "ops/arguments/validate.hpp"

namespace smemkit {
namespace {

std::bitset<kMaxRank> reduced_axes(const Dims& shape, const ReduceOptions& options) {
  std::bitset<kMaxRank> reduced;
  for (const int64_t axis : resolve_axes("reduce", options.axes, shape)) reduced.set(axis);
  return options.axes.empty() ? reduced.set() : reduced;
}

View with_reduced_axes_kept(const View& out, const Dims& in_shape, const ReduceOptions& options) {
  if (options.keepdims) return out;
  const std::bitset<kMaxRank> reduced = reduced_axes(in_shape, options);
  Dims shape;
  Dims strides;
  for (int axis = 0, out_axis = 0; axis < in_shape.size(); ++axis) {
    shape.push_back(reduced[axis] ? 1 : in_shape[axis]);
    strides.push_back(reduced[axis] ? 0 : out.strides()[out_axis++]);
  }
  return {out.mutable_data(), out.dtype(), shape, out.device(), strides};
}

}  // namespace

ArraySpec reduce_result(const ArraySpec& in, const ReduceOptions& options) {
  require_real("reduce", "in", in);
  require_enumerator("reduce", "op", options.op, ReduceOp::kMean);
  const bool selects = options.op == ReduceOp::kMin || options.op == ReduceOp::kMax;
  ArraySpec result{selects ? in.dtype : sum_dtype(in.dtype), {}};
  if (options.op == ReduceOp::kMean && !is_floating(in.dtype)) result.dtype = DType::kFloat64;

  const std::bitset<kMaxRank> reduced = reduced_axes(in.shape, options);
  for (int axis = 0; axis < in.shape.size(); ++axis) {
    if (reduced[axis] && selects && in.shape[axis] == 0) {
      throw_invalid("reduce", "axis {} of shape {} is empty; expected an element to be the {}",
                    axis, to_string(in.shape), options.op == ReduceOp::kMin ? "min" : "max");
    }
    if (!reduced[axis] || options.keepdims)
      result.shape.push_back(reduced[axis] ? 1 : in.shape[axis]);
  }
  return result;
}

void reduce(const View& in, const View& out, const ReduceOptions& options, Stream stream) {
  const CheckedCall call("reduce", {{"in", in}}, out, reduce_result(in.spec(), options));
  if (out.size() == 0) return;
  const ReduceProblem problem{in, with_reduced_axes_kept(out, in.shape(), options), options.op};
  (call.on_gpu() ? reduce_cuda : reduce_cpu)(problem, stream);
}

}  // namespace smemkit
