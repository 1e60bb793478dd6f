#include <deque>

#include "backend/dtype_traits.hpp"
#include "backend/scratch.hpp"
#include "engines/common/grid.hpp"
#include "engines/fold/kernel.cuh"
#include "engines/fold/problem.hpp"
#include "smemkit/device/launch.cuh"

namespace smemkit {
namespace {

template <class In, class Op, class Acc>
void launch_kernel(const ReducePass& pass, const ReduceOutput& out, Acc identity, Stream stream) {
  const device::Arena<char> arena{pass.in.shared_bytes};
  device::launch(reduce_kernel<In, Op, Acc>,
                 {grid_of(pass.blocks), kReduceThreads, arena.bytes(), stream.handle}, pass, arena,
                 out, identity);
}

template <class Op>
void launch_typed(const ReducePass& pass, DType in, const ReduceOutput& out, Stream stream) {
  visit_input_type<Op>(in, [&]<class In>(std::type_identity<In>) {
    launch_kernel<In, Op>(pass, out, identity_of<In, Op>(in), stream);
  });
}

void launch_pass(const ReducePass& pass, ReduceOp op, DType in, DType partial,
                 const ReduceOutput& out, Stream stream) {
  if (partial == DType::kFloat64 && in == DType::kInt64) {
    launch_kernel<int64_t, Sum>(pass, out, 0.0, stream);
  } else if (partial == DType::kFloat64 && in == DType::kUInt64) {
    launch_kernel<uint64_t, Sum>(pass, out, 0.0, stream);
  } else if (op == ReduceOp::kProd && in == DType::kFloat32 && partial == DType::kFloat32) {
    launch_kernel<float, Product>(pass, out, 1.0F, stream);  // The later passes over halves.
  } else if (op == ReduceOp::kProd) {
    launch_typed<Product>(pass, in, out, stream);
  } else if (op == ReduceOp::kMin) {
    launch_typed<Min>(pass, in, out, stream);
  } else if (op == ReduceOp::kMax) {
    launch_typed<Max>(pass, in, out, stream);
  } else {
    launch_typed<Sum>(pass, in, out, stream);
  }
}

/// The type of the results that one pass leaves for the next.
DType partial_dtype(DType in, ReduceOp op) {
  if (in == DType::kFloat32 && op == ReduceOp::kProd) return DType::kFloat64;
  if (is_floating(in)) return in == DType::kFloat64 ? in : DType::kFloat32;
  if (op == ReduceOp::kMin || op == ReduceOp::kMax) return in;
  // A mean must not wrap round: narrow integers are summed exactly, and the widest as doubles.
  return op == ReduceOp::kMean && size_of(in) == 8 ? DType::kFloat64 : DType::kInt64;
}

}  // namespace

void reduce_cuda(const ReduceProblem& problem, Stream stream) {
  Axes axes = axes_of({&problem.in, &problem.out});
  for (int axis = 0; axis < problem.in.rank(); ++axis) {
    if (problem.out.shape()[axis] == 1)
      axes[axis] = {axes[axis].extent, {axes[axis].strides[0]}, kReduced};
  }
  axes = simplified(axes, 0);

  const Device device = problem.out.device();
  const DType partial = partial_dtype(problem.in.dtype(), problem.op);
  const auto partial_bytes = static_cast<int>(size_of(partial));
  const int64_t count = problem.in.size() / problem.out.size();
  const void* in = problem.in.data();
  DType in_dtype = problem.in.dtype();
  std::deque<Scratch> partials;
  while (true) {
    const ReducePass pass =
        plan_reduce_pass(in, static_cast<int>(size_of(in_dtype)), partial_bytes, axes);
    if (pass.is_last) {
      const ReduceOutput out{problem.out.mutable_data(), problem.out.dtype(),
                             problem.op == ReduceOp::kMean ? count : -1};
      return launch_pass(pass, problem.op, in_dtype, partial, out, stream);
    }
    void* out = partials.emplace_back(pass.out_size * partial_bytes, device, stream).data();
    launch_pass(pass, problem.op, in_dtype, partial, {out, partial, -1}, stream);
    in = out;
    in_dtype = partial;
  }
}

}  // namespace smemkit
