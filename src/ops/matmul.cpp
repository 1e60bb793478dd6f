#include "backend/dtype_traits.hpp"
#include "backend/invalid_argument.hpp"
#include "backend/invalid_type.hpp"
#include "engines/matmul/problem.hpp"
#include "ops/arguments/validate.hpp"
#include "ops/bound_op.hpp"

namespace smemkit {
namespace {

Dims batch_of(const Dims& shape) {
  return Dims(std::span(shape.begin(), std::max(shape.size() - 2, 0)));
}

Dims with_matrix(Dims batch, int64_t rows, int64_t cols) {
  batch.push_back(rows);
  batch.push_back(cols);
  return batch;
}

/// `out` with an axis of extent 1 in place of each that a vector operand left out.
View as_matrices(const View& out, bool has_rows, bool has_cols) {
  const int batch_rank = out.rank() - int{has_rows} - int{has_cols};
  const auto completed = [&](const Dims& values, int64_t absent) {
    return with_matrix(Dims(std::span(values.begin(), batch_rank)),
                       has_rows ? values[batch_rank] : absent,
                       has_cols ? values[values.size() - 1] : absent);
  };
  return {out.mutable_data(), out.dtype(), completed(out.shape(), 1), out.device(),
          completed(out.strides(), 0)};
}

/// A state is a partial sum of products, which is float32 for halves.
ops::CombineSplit partial_products(int inner_axis, DType dtype, const MatmulOptions& options) {
  const DType sums = dtype == DType::kFloat64 ? dtype : DType::kFloat32;
  const auto states_of = [=](ops::Views in, const ops::Box& /*box*/, void* states, Stream stream) {
    const Dims shape = matmul_result(in[0].spec(), in[1].spec()).shape;
    matmul(in[0], in[1], View(states, sums, shape, in[0].device()), options, stream);
  };
  const auto add_rows = [=](const partial::States& rows, void* out, DType as, Stream stream) {
    reduce(View(rows.data, sums, {rows.rows, rows.results}, rows.device),
           View(out, as, {rows.results}, rows.device), {.axes = {0}, .dtype = as}, stream);
  };
  return {.axes = {inner_axis},
          .state_bytes = size_of(sums),
          .fits_any_device = true,
          .part_dtype = sums,
          .states_of = states_of,
          .merge = [=](const partial::States& rows, void* merged,
                       Stream stream) { add_rows(rows, merged, sums, stream); },
          .finish = [=](const partial::States& rows, const View& out,
                        Stream stream) { add_rows(rows, out.mutable_data(), dtype, stream); },
          .scratch_share = 2};
}

/// The space is the output's, and then the axis that is summed over.
ops::Split matmul_split(const ArraySpec& a, const ArraySpec& b, const MatmulOptions& options) {
  const Dims shape = matmul_result(a, b, options).shape;
  const int inner = shape.size();
  const int batch_rank = std::max(batch_of(a.shape).size(), batch_of(b.shape).size());
  ops::Placement left = ops::axes_before(batch_rank, batch_of(a.shape).size());
  if (a.shape.size() > 1) left.push_back(batch_rank);
  left.push_back(inner);
  ops::Placement right = ops::axes_before(batch_rank, batch_of(b.shape).size());
  right.push_back(inner);
  if (b.shape.size() > 1) right.push_back(inner - 1);

  ops::Split split = ops::split_over(shape, {}, partial_products(inner, a.dtype, options));
  split.extents.push_back(a.shape[a.shape.size() - 1]);
  split.inputs = {left, right};
  return split;
}

}  // namespace

ArraySpec matmul_result(const ArraySpec& a, const ArraySpec& b, const MatmulOptions& options) {
  require_real("matmul", "a", a);
  require_real("matmul", "b", b);
  require_same_dtype("matmul", a, b);
  require_enumerator("matmul", "precision", options.precision, Precision::kTf32);
  if (!is_floating(a.dtype)) {
    throw_invalid_type("matmul",
                       "a and b have type {}; expected float16, bfloat16, float32 or float64",
                       name_of(a.dtype));
  }
  const auto refuse = [&](std::string_view expected) {
    throw_invalid("matmul", "a has shape {} and b has shape {}; expected {}", to_string(a.shape),
                  to_string(b.shape), expected);
  };
  const int a_rank = a.shape.size();
  const int b_rank = b.shape.size();
  if (a_rank == 0 || b_rank == 0) refuse("at least one axis in each");
  const int64_t a_cols = a.shape[a_rank - 1];
  const int64_t b_rows = b.shape[std::max(b_rank - 2, 0)];
  if (a_cols != b_rows) refuse(fmt::format("equal inner extents, not {} and {}", a_cols, b_rows));
  const std::optional<Dims> batch = broadcast_shape(batch_of(a.shape), batch_of(b.shape));
  if (!batch) refuse("leading axes that broadcast");

  ArraySpec result{a.dtype, batch.value_or(Dims{})};
  if (a_rank > 1) result.shape.push_back(a.shape[a_rank - 2]);
  if (b_rank > 1) result.shape.push_back(b.shape[b_rank - 1]);
  return result;
}

void matmul(const View& a, const View& b, const View& out, const MatmulOptions& options,
            Stream stream) {
  const CheckedCall call("matmul", {{"a", a}, {"b", b}}, out,
                         matmul_result(a.spec(), b.spec(), options));
  if (out.size() == 0) return;
  const View products = as_matrices(out, a.rank() > 1, b.rank() > 1);
  const Dims batch = batch_of(products.shape());
  const int64_t m = products.shape()[batch.size()];
  const int64_t n = products.shape()[batch.size() + 1];
  const int64_t k = a.shape()[a.rank() - 1];
  const View b_matrices =
      b.rank() > 1 ? b : View(b.data(), b.dtype(), {k, 1}, b.device(), {b.strides()[0], 0});
  const MatmulProblem problem{broadcast_to(a, with_matrix(batch, m, k)),
                              broadcast_to(b_matrices, with_matrix(batch, k, n)), products,
                              options};
  (call.on_gpu() ? matmul_cuda : matmul_cpu)(problem, stream);
}

ops::BoundOp ops::bind_op(const MatmulOptions& options) {
  return {.name = "matmul",
          .result = [=](Specs in) { return matmul_result(in[0], in[1], options); },
          .apply = [=](Views in, const View& out,
                       Stream stream) { matmul(in[0], in[1], out, options, stream); },
          .split = [=](Specs in, Device) { return matmul_split(in[0], in[1], options); }};
}

}  // namespace smemkit
