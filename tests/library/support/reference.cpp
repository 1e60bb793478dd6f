#include "support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace smemkit::test {
namespace {

int from_front(int64_t axis, const Dims& shape) {
  return static_cast<int>(axis < 0 ? axis + shape.size() : axis);
}

/// For each element of `result_shape`, the number of the element of `shape` that it repeats.
std::vector<int64_t> broadcast_numbers(const Dims& shape, const Dims& result_shape) {
  const Dims own_strides = dense_strides(shape);
  Dims strides;
  for (int own = shape.size() - result_shape.size(); own < shape.size(); ++own) {
    strides.push_back(own < 0 || shape[own] == 1 ? 0 : own_strides[own]);
  }
  return offsets_of(result_shape, strides);
}

/// A sum, product, min, max or mean, of the terms added so far.
class Total {
 public:
  Total(ReduceOp op, DType dtype) : op_(op), dtype_(dtype) {
    const TypeFacts facts = facts_of(dtype);
    wraps_ = !facts.is_float() && (op == ReduceOp::kSum || op == ReduceOp::kProd);
    if (op == ReduceOp::kProd) value_ = bits_ = 1;
    if (op == ReduceOp::kMin) value_ = facts.is_float() ? kInfinity : facts.highest;
    if (op == ReduceOp::kMax) value_ = facts.is_float() ? -kInfinity : facts.lowest;
  }

  void add(Real term) {
    if (wraps_) {
      bits_ = op_ == ReduceOp::kSum ? bits_ + bits_of(term) : bits_ * bits_of(term);
    } else if (op_ == ReduceOp::kProd) {
      value_ *= term;
    } else if (op_ == ReduceOp::kMin || op_ == ReduceOp::kMax) {
      if (std::isnan(term) || (op_ == ReduceOp::kMin ? term < value_ : term > value_))
        value_ = term;
    } else {
      value_ += term;
      magnitude_ += std::abs(static_cast<double>(term));
    }
    ++terms_;
  }

  [[nodiscard]] Real value() const {
    if (wraps_) return wrapped(bits_, sum_result(dtype_));
    return op_ == ReduceOp::kMean ? value_ / terms_ : value_;
  }

  /// In units of the accumulator's roundoff.
  [[nodiscard]] double error(double roundings_of_a_sum) const {
    if (wraps_ || op_ == ReduceOp::kMin || op_ == ReduceOp::kMax) return 0;
    if (op_ == ReduceOp::kProd) {
      return (8 + 4 * std::sqrt(terms_)) * std::abs(static_cast<double>(value_));
    }
    return roundings_of_a_sum * magnitude_ / (op_ == ReduceOp::kMean ? terms_ : 1);
  }

 private:
  Real value_ = 0;
  uint64_t bits_ = 0;
  double magnitude_ = 0;
  double terms_ = 0;
  ReduceOp op_;
  DType dtype_;
  bool wraps_;
};

ReduceOp reduce_op(ScanOp op) {
  switch (op) {
    case ScanOp::kSum:
      return ReduceOp::kSum;
    case ScanOp::kProd:
      return ReduceOp::kProd;
    case ScanOp::kMin:
      return ReduceOp::kMin;
    default:
      return ReduceOp::kMax;
  }
}

double total_roundoff(DType in) {
  return accumulator_roundoff(facts_of(in).is_float() ? in : DType::kFloat64);
}

Dims leading_axes(const Dims& shape) {
  return Dims(std::span(shape.begin(), std::max(shape.size() - 2, 0)));
}

}  // namespace

double sum_roundings(double terms) { return std::min(terms + 2, 12 + 2 * std::log2(terms + 1)); }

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

Expected expected_scan(const Dense& in, const ScanOptions& options) {
  const int axis = from_front(options.axis, in.spec.shape);
  const Dims strides = dense_strides(in.spec.shape);
  Dims starts = in.spec.shape;
  const int64_t length = std::exchange(starts[axis], 1);
  const double roundings = sum_roundings(length);
  const double roundoff = total_roundoff(in.spec.dtype);
  const Total empty(reduce_op(options.op), in.spec.dtype);
  Expected expected{Values(in.values.size()), std::vector<double>(in.values.size())};
  for (const int64_t start : offsets_of(starts, strides)) {
    Total total = empty;
    for (int64_t index = 0; index < length; ++index) {
      const int64_t number = start + index * strides[axis];
      if (!options.exclusive) total.add(in.values[number]);
      expected.values[number] = total.value();
      expected.errors[number] = total.error(roundings) * roundoff;
      if (options.exclusive) total.add(in.values[number]);
    }
  }
  return expected;
}

Expected expected_reduce(const Dense& in, const ReduceOptions& options) {
  Dims kept = in.spec.shape;
  if (options.axes.empty()) std::ranges::fill(kept, 1);
  for (const int64_t axis : options.axes) kept[from_front(axis, kept)] = 1;
  Dims reduced = in.spec.shape;
  for (int axis = 0; axis < kept.size(); ++axis) {
    if (kept[axis] == reduced[axis]) reduced[axis] = 1;
  }
  const Dims strides = dense_strides(in.spec.shape);
  const std::vector<int64_t> terms = offsets_of(reduced, strides);
  const double roundings = sum_roundings(terms.size());
  const double roundoff = total_roundoff(in.spec.dtype);
  const Total empty(options.op, in.spec.dtype);
  Expected expected;
  for (const int64_t start : offsets_of(kept, strides)) {
    Total total = empty;
    for (const int64_t term : terms) total.add(in.values[start + term]);
    expected.values.push_back(total.value());
    expected.errors.push_back(total.error(roundings) * roundoff);
  }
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
