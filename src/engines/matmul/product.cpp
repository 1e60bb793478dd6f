#include "engines/matmul/product.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace smemkit::gemm {
namespace {

enum Array { kA, kB, kOut };

Matrices matrices_of(const View& view, int row_axis, int col_axis) {
  const auto stride = [&](int axis) { return view.shape()[axis] > 1 ? view.strides()[axis] : 0; };
  return {const_cast<void*>(view.data()), stride(row_axis), stride(col_axis)};
}

/// Where `b` is shared along a batch axis that continues the rows of `a` and of the output, those
/// products are one tall product.
bool absorb_into_rows(Product& product, const Axis& axis, Array a, Array b) {
  if (axis.strides[b] != 0) return false;
  if (product.m == 1) {
    product.a.row_stride = axis.strides[a];
    product.out.row_stride = axis.strides[kOut];
  } else if (axis.strides[a] != product.m * product.a.row_stride ||
             axis.strides[kOut] != product.m * product.out.row_stride) {
    return false;
  }
  product.m *= axis.extent;
  return true;
}

bool absorb(Product& product, const Axis& axis) {
  if (absorb_into_rows(product, axis, kA, kB)) return true;
  Product other = transposed(product);
  if (!absorb_into_rows(other, axis, kB, kA)) return false;
  product = transposed(other);
  return true;
}

}  // namespace

Product product_of(const MatmulProblem& problem) {
  const int rows = problem.out.rank() - 2;
  const int cols = rows + 1;
  Product product{.dtype = problem.out.dtype(),
                  .m = problem.out.shape()[rows],
                  .n = problem.out.shape()[cols],
                  .k = problem.a.shape()[cols],
                  .a = matrices_of(problem.a, rows, cols),
                  .b = matrices_of(problem.b, cols, rows),
                  .out = matrices_of(problem.out, rows, cols)};

  Axes axes = axes_of({&problem.a, &problem.b, &problem.out});
  axes.resize(rows);
  axes = simplified(axes, kOut);
  std::ranges::reverse(axes);
  for (const Axis& axis : axes) {
    if (absorb(product, axis)) continue;
    const int index = product.batch_rank++;
    product.batch *= axis.extent;
    product.batch_extents[index] = axis.extent;
    product.a.batch_strides[index] = axis.strides[kA];
    product.b.batch_strides[index] = axis.strides[kB];
    product.out.batch_strides[index] = axis.strides[kOut];
  }
  const bool is_column_major = std::abs(product.out.row_stride) < std::abs(product.out.col_stride);
  return product.n == 1 || (product.m > 1 && is_column_major) ? transposed(product) : product;
}

Product transposed(Product product) {
  std::swap(product.m, product.n);
  std::swap(product.a, product.b);
  std::swap(product.out.row_stride, product.out.col_stride);
  return product;
}

Product part_of(Product product, int64_t row, int64_t col, int64_t m, int64_t n) {
  const auto advance = [&](Matrices& matrices, int64_t elements) {
    matrices.data =
        static_cast<char*>(matrices.data) + elements * static_cast<int64_t>(size_of(product.dtype));
  };
  advance(product.a, row * product.a.row_stride);
  advance(product.b, col * product.b.row_stride);
  advance(product.out, row * product.out.row_stride + col * product.out.col_stride);
  product.m = m;
  product.n = n;
  if (m == 1) product.a.row_stride = product.out.row_stride = 0;
  if (n == 1) product.b.row_stride = product.out.col_stride = 0;
  return n == 1 ? transposed(product) : product;
}

Axes batch_axes(const Product& product) {
  Axes axes;
  for (int axis = product.batch_rank - 1; axis >= 0; --axis) {
    axes.push_back({product.batch_extents[axis],
                    {product.a.batch_strides[axis], product.b.batch_strides[axis],
                     product.out.batch_strides[axis]}});
  }
  return axes;
}

bool is_k_major(const Matrices& operand) {
  if (operand.row_stride == 0 || operand.col_stride == 0) return operand.row_stride != 1;
  return std::abs(operand.col_stride) <= std::abs(operand.row_stride);
}

bool has_aligned_lines(const Matrices& matrices, bool along_cols, int element_bytes, int bytes) {
  const auto is_aligned = [&](int64_t stride) { return stride * element_bytes % bytes == 0; };
  return (along_cols ? matrices.col_stride : matrices.row_stride) == 1 &&
         is_aligned(along_cols ? matrices.row_stride : matrices.col_stride) &&
         std::ranges::all_of(matrices.batch_strides, is_aligned) &&
         reinterpret_cast<uintptr_t>(matrices.data) % bytes == 0;
}

int64_t distinct_count(const Product& product, const Matrices& operand) {
  int64_t count = 1;
  for (int axis = 0; axis < product.batch_rank; ++axis) {
    if (operand.batch_strides[axis] != 0) count *= product.batch_extents[axis];
  }
  return count;
}

int64_t batch_unit(const Matrices& matrices) {
  int64_t unit = 0;
  for (const int64_t stride : matrices.batch_strides) unit = std::gcd(unit, stride);
  return unit;
}

int64_t batch_span(const Product& product, const Matrices& matrices) {
  const int64_t unit = batch_unit(matrices);
  int64_t span = 1;
  for (int axis = 0; unit != 0 && axis < product.batch_rank; ++axis) {
    span += matrices.batch_strides[axis] / unit * (product.batch_extents[axis] - 1);
  }
  return span;
}

bool fits_tensor_map(const Product& product, const Matrices& matrices, int64_t rows, int64_t cols,
                     bool along_cols) {
  constexpr int64_t kStrideLimit = int64_t{1} << 36;
  const auto is_forward = [](int64_t stride) { return stride >= 0 && stride < kStrideLimit; };
  const int64_t line_stride = along_cols ? matrices.row_stride : matrices.col_stride;
  return has_aligned_lines(matrices, along_cols, static_cast<int>(size_of(product.dtype)), 16) &&
         is_forward(line_stride) && (line_stride > 0 || (along_cols ? rows : cols) == 1) &&
         std::ranges::all_of(matrices.batch_strides, is_forward) &&
         batch_span(product, matrices) <= INT32_MAX;
}

Matrices packed_like(const Product& product, const Matrices& like, void* data, int64_t row_stride,
                     int64_t col_stride, int64_t matrix_stride) {
  Matrices packed{data, row_stride, col_stride};
  for (int axis = 0; axis < product.batch_rank; ++axis) {
    if (like.batch_strides[axis] == 0) continue;
    packed.batch_strides[axis] = matrix_stride;
    matrix_stride *= product.batch_extents[axis];
  }
  return packed;
}

}  // namespace smemkit::gemm
