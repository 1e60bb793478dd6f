#include "support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace smemkit::test {
namespace {

Dims leading_axes(const Dims& shape) {
  return Dims(std::span(shape.begin(), std::max(shape.size() - 2, 0)));
}

}  // namespace

int from_front(int64_t axis, const Dims& shape) {
  return static_cast<int>(axis < 0 ? axis + shape.size() : axis);
}

std::vector<int64_t> broadcast_numbers(const Dims& shape, const Dims& result_shape) {
  const Dims own_strides = dense_strides(shape);
  Dims strides;
  for (int own = shape.size() - result_shape.size(); own < shape.size(); ++own) {
    strides.push_back(own < 0 || shape[own] == 1 ? 0 : own_strides[own]);
  }
  return offsets_of(result_shape, strides);
}

std::vector<std::vector<int64_t>> lines_of(const Dims& shape, int64_t axis, bool reverse) {
  const int along = from_front(axis, shape);
  const Dims strides = dense_strides(shape);
  Dims starts = shape;
  const int64_t length = std::exchange(starts[along], 1);
  std::vector<std::vector<int64_t>> lines;
  for (const int64_t start : offsets_of(starts, strides)) {
    std::vector<int64_t>& line = lines.emplace_back(length);
    for (int64_t index = 0; index < length; ++index)
      line[reverse ? length - 1 - index : index] = start + index * strides[along];
  }
  return lines;
}

double sum_roundings(double terms) { return std::min(terms + 2, 12 + 2 * std::log2(terms + 1)); }

double run_roundings(double terms, DType result) {
  return std::min(terms, result == DType::kFloat64 ? 4096.0 : 128.0) / 2;
}

DType sum_result(DType in) {
  const TypeFacts facts = facts_of(in);
  if (facts.is_float()) return in;
  return facts.lowest == 0 && in != DType::kBool ? DType::kUInt64 : DType::kInt64;
}

DType filter_result(DType in) {
  if (facts_of(in).is_float()) return in;
  return size_of(in) <= 2 ? DType::kFloat32 : DType::kFloat64;
}

Expected expected_add(const Dense& a, const Dense& b, const Dims& result_shape) {
  const std::vector<int64_t> from_a = broadcast_numbers(a.spec.shape, result_shape);
  const std::vector<int64_t> from_b = broadcast_numbers(b.spec.shape, result_shape);
  const bool is_float = facts_of(a.spec.dtype).is_float();
  Values sums(from_a.size());
  for (std::size_t number = 0; number < sums.size(); ++number) {
    const Real left = a.values[from_a[number]];
    const Real right = b.values[from_b[number]];
    sums[number] = is_float ? left + right : wrapped(bits_of(left) + bits_of(right), a.spec.dtype);
  }
  return {sums};
}

Expected expected_transpose(const Dense& in, const TransposeOptions& options) {
  const Dims& in_shape = in.spec.shape;
  Dims shape;
  Dims strides;
  for (int axis = 0; axis < in_shape.size(); ++axis) {
    const int source = from_front(options.axes.empty() ? -1 - axis : options.axes[axis], in_shape);
    shape.push_back(in_shape[source]);
    strides.push_back(dense_strides(in_shape)[source]);
  }
  Expected expected;
  for (const int64_t number : offsets_of(shape, strides))
    expected.values.push_back(in.values[number]);
  return expected;
}

Expected expected_matmul(const Dense& a, const Dense& b, const Dims& batch,
                         const MatmulOptions& options) {
  const int64_t m = a.spec.shape.size() > 1 ? a.spec.shape.end()[-2] : 1;
  const int64_t k = a.spec.shape.end()[-1];
  const int64_t n = b.spec.shape.size() > 1 ? b.spec.shape.end()[-1] : 1;
  double roundoff = sum_roundings(k) * accumulator_roundoff(a.spec.dtype);
  if (a.spec.dtype == DType::kFloat32 && options.precision != Precision::kFull) {
    roundoff = options.precision == Precision::kTf32 ? 0x1p-9 : 4 * roundoff;
  }
  const std::vector<int64_t> from_a = broadcast_numbers(leading_axes(a.spec.shape), batch);
  const std::vector<int64_t> from_b = broadcast_numbers(leading_axes(b.spec.shape), batch);
  Expected expected{Values(from_a.size() * m * n), std::vector<double>(from_a.size() * m * n)};
  std::vector<double> column(k);
  const std::vector<double> rows(a.values.begin(), a.values.end());
  for (int64_t product = 0; product < std::ssize(from_a); ++product) {
    for (int64_t col = 0; col < n; ++col) {
      for (int64_t inner = 0; inner < k; ++inner) {
        column[inner] = static_cast<double>(b.values[(from_b[product] * k + inner) * n + col]);
      }
      for (int64_t row = 0; row < m; ++row) {
        Real sum = 0;
        Real magnitude = 0;
        for (int64_t inner = 0; inner < k; ++inner) {
          const Real term = Real{rows[(from_a[product] * m + row) * k + inner]} * column[inner];
          sum += term;
          magnitude += std::abs(term);
        }
        expected.values[(product * m + row) * n + col] = sum;
        expected.errors[(product * m + row) * n + col] = static_cast<double>(magnitude * roundoff);
      }
    }
  }
  return expected;
}

}  // namespace smemkit::test
