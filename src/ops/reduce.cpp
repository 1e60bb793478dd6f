#include <array>
#include <bitset>

#include "backend/invalid_argument.hpp"
#include "backend/invalid_type.hpp"
#include "backend/shape.hpp"
#include "engines/fold/problem.hpp"
#include "ops/arguments/result_type.hpp"
#include "ops/arguments/validate.hpp"
#include "ops/bound_op.hpp"
#include "ops/partial.hpp"

namespace smemkit {
namespace {

operators::Choice operator_of(const ArraySpec& in, const ReduceOptions& options) {
  using enum operators::Kind;
  constexpr std::array kKinds{kSum,      kProduct,   kMin,      kMax,      kMean,  // By ReduceOp.
                              kVariance, kDeviation, kMinIndex, kMaxIndex, kLogSumExp};
  require_real("reduce", "in", in);
  require_enumerator("reduce", "op", static_cast<int>(options.op), kKinds.size() - 1);
  const operators::Kind kind = kKinds[static_cast<int>(options.op)];
  if (options.ddof < 0) throw_invalid("reduce", "ddof is {}; expected 0 or more", options.ddof);
  if (options.ddof != 0 && kind != kVariance && kind != kDeviation)
    throw_invalid("reduce", "ddof is {}; expected 0, since only var and std take it", options.ddof);
  return {.kind = kind,
          .in = in.dtype,
          .out = result_type("reduce", kind, in.dtype, options.dtype),
          .skips_nan = options.skip_nan,
          .ddof = static_cast<double>(options.ddof)};
}

bool gives_index(ReduceOp op) { return op == ReduceOp::kArgMin || op == ReduceOp::kArgMax; }

std::bitset<kMaxRank> reduced_axes(const Dims& shape, const ReduceOptions& options) {
  std::bitset<kMaxRank> reduced;
  for (const int64_t axis : resolve_axes("reduce", options.axes, shape)) reduced.set(axis);
  return options.axes.empty() ? reduced.set() : reduced;
}

/// Folds `part`, which lies at `start` in an array of shape `whole`, to a row-major output.
FoldProblem fold_of(const View& part, const Dims& start, const Dims& whole,
                    const ReduceOptions& options) {
  const std::bitset<kMaxRank> reduced = reduced_axes(whole, options);
  FoldProblem problem{operator_of(part.spec(), options), part.device(), axes_of({&part}),
                      part.data()};
  int64_t results = 1;
  int64_t indices = gives_index(options.op) ? 1 : 0;
  for (int each = part.rank() - 1; each >= 0; --each) {
    Axis& axis = problem.axes[each];
    if (reduced[each]) {
      axis.role = kFolded;
      axis.strides[FoldProblem::kIndex] = indices;
      problem.first_index += start.empty() ? 0 : start[each] * indices;
      indices *= whole[each];
    } else {
      axis.strides[FoldProblem::kOut] = results;
      results *= axis.extent;
    }
  }
  return problem;
}

/// Folds the rows of `states` to an output of this shape and these strides.
FoldProblem fold_of(const partial::States& states, const Dims& shape, const Dims& strides,
                    const ArraySpec& whole, const ReduceOptions& options) {
  Axes axes{{states.rows, {states.results}, kFolded}};
  const Dims dense = row_major_strides(shape);
  for (int axis = 0; axis < shape.size(); ++axis)
    axes.push_back({shape[axis], {dense[axis], strides[axis]}});
  return {.op = operator_of(whole, options),
          .device = states.device,
          .axes = axes,
          .in = states.data,
          .reads_states = true};
}

void fold_into(void* out, FoldProblem problem, Stream stream) {
  problem.out = out;
  if (!problem.device.is_cuda()) return fold_cpu(problem, stream);
  const CurrentGpu gpu(problem.device);
  fold_cuda(problem, stream);
}

ops::Split reduce_split(const ArraySpec& in, const ReduceOptions& options, Device device) {
  const auto states_of = [=](ops::Views parts, const ops::Box& box, void* states, Stream stream) {
    Dims start;
    for (const ops::Range& range : box) start.push_back(range.start);
    partial::reduce(parts[0], start, in.shape, states, options, stream);
  };
  ops::CombineSplit combine{
      .state_bytes = partial::state_bytes(in, options, device),
      .states_of = states_of,
      .merge = [=](const partial::States& rows, void* merged,
                   Stream stream) { partial::merge(rows, merged, in, options, stream); },
      .finish = [=](const partial::States& rows, const View& out,
                    Stream stream) { partial::finish(rows, out, in, options, stream); },
      .scratch_share = 0.25};
  const std::bitset<kMaxRank> reduced = reduced_axes(in.shape, options);
  for (int axis = 0; axis < in.shape.size(); ++axis) {
    if (reduced[axis]) combine.axes.push_back(axis);
  }
  ops::Split split = ops::split_over(in.shape, {&in, 1}, combine);
  if (!options.keepdims) std::erase_if(split.out, [&](int axis) { return reduced[axis]; });
  return split;
}

}  // namespace

ArraySpec reduce_result(const ArraySpec& in, const ReduceOptions& options) {
  ArraySpec result{operator_of(in, options).out, {}};
  const bool picks_least = options.op == ReduceOp::kMin || options.op == ReduceOp::kArgMin;
  const bool picks = picks_least || options.op == ReduceOp::kMax || options.op == ReduceOp::kArgMax;
  const std::bitset<kMaxRank> reduced = reduced_axes(in.shape, options);
  uint64_t elements = 1;
  for (int axis = 0; axis < in.shape.size(); ++axis) {
    if (reduced[axis] && picks && in.shape[axis] == 0) {
      throw_invalid("reduce", "axis {} of shape {} is empty; expected an element to be the {}",
                    axis, to_string(in.shape), picks_least ? "min" : "max");
    }
    if (reduced[axis]) elements *= in.shape[axis];
    if (!reduced[axis] || options.keepdims)
      result.shape.push_back(reduced[axis] ? 1 : in.shape[axis]);
  }
  if (gives_index(options.op) && elements > uint64_t{1} << (8 * size_of(result.dtype) - 1)) {
    throw_invalid_type("reduce", "dtype is {}; expected a type that holds the index {}",
                       name_of(result.dtype), elements - 1);
  }
  return result;
}

void reduce(const View& in, const View& out, const ReduceOptions& options, Stream stream) {
  const CheckedCall call("reduce", {{"in", in}}, out, reduce_result(in.spec(), options));
  if (out.size() == 0) return;
  FoldProblem problem = fold_of(in, {}, in.shape(), options);
  int out_axis = 0;
  for (Axis& axis : problem.axes) {
    if (axis.role != kFolded) axis.strides[FoldProblem::kOut] = out.strides()[out_axis];
    if (axis.role != kFolded || options.keepdims) ++out_axis;
  }
  problem.out = out.mutable_data();
  (call.on_gpu() ? fold_cuda : fold_cpu)(problem, stream);
}

std::size_t partial::state_bytes(const ArraySpec& in, const ReduceOptions& options, Device device) {
  return fold_state_bytes(operator_of(in, options), device);
}

void partial::reduce(const View& part, const Dims& start, const Dims& whole, void* states,
                     const ReduceOptions& options, Stream stream) {
  FoldProblem problem = fold_of(part, start, whole, options);
  problem.writes_states = true;
  fold_into(states, std::move(problem), stream);
}

void partial::merge(const States& states, void* merged, const ArraySpec& whole,
                    const ReduceOptions& options, Stream stream) {
  FoldProblem problem = fold_of(states, {states.results}, {1}, whole, options);
  problem.writes_states = true;
  fold_into(merged, std::move(problem), stream);
}

void partial::finish(const States& states, const View& out, const ArraySpec& whole,
                     const ReduceOptions& options, Stream stream) {
  fold_into(out.mutable_data(), fold_of(states, out.shape(), out.strides(), whole, options),
            stream);
}

ops::BoundOp ops::bind_op(const ReduceOptions& options) {
  return bind_unary<reduce_result, reduce, reduce_split>("reduce", options);
}

}  // namespace smemkit
