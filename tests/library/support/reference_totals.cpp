#include <algorithm>
#include <cmath>

#include "support/reference.hpp"

namespace smemkit::test {
namespace {

using enum ReduceOp;

/// Any reduction of the terms added so far, of which there will be `most_terms`.
class Total {
 public:
  Total(const ReduceOptions& options, DType in, DType result, double most_terms)
      : options_(options),
        result_(result),
        rounds_terms_(in == DType::kInt64 || in == DType::kUInt64),
        facts_(facts_of(result)),
        roundoff_(static_cast<double>(accumulator_roundoff(result))),
        roundings_(sum_roundings(most_terms)),
        run_roundings_(run_roundings(most_terms, result)),
        bits_(options.op == kProd ? 1 : 0),
        sum_(bits_) {}

  void add(Real term) {
    const int64_t index = positions_++;
    if (options_.skip_nan && std::isnan(term)) return;
    const Real greatest_before = greatest_.value;
    if (least_.yields_to(term, term < least_.value)) least_ = {term, index};
    if (greatest_.yields_to(term, term > greatest_.value)) greatest_ = {term, index};
    if (terms_++ == 0) first_ = term;
    if (wraps()) {
      bits_ = options_.op == kSum ? bits_ + bits_of(term) : bits_ * bits_of(term);
    } else if (options_.op == kProd) {
      sum_ *= term;
    } else if (options_.op == kSum || options_.op == kMean) {
      sum_ += term;
      magnitude_ += std::abs(static_cast<double>(term));
    } else if (options_.op == kVar || options_.op == kStd) {
      // Welford's update, of the distances from the first term.
      const Real step = term - first_ - mean_;
      mean_ += step / terms_;
      sum_ += step * (term - first_ - mean_);
    } else if (options_.op == kLogSumExp && std::isfinite(greatest_.value)) {
      if (term > greatest_before) sum_ *= std::exp(greatest_before - term);
      sum_ += std::exp(static_cast<double>(term - greatest_.value));
    }
  }

  [[nodiscard]] Real value() const {
    if (wraps()) return wrapped(bits_, result_);
    switch (options_.op) {
      case kMin:
        return terms_ == 0 && !facts_.is_float() ? facts_.highest : least_.value;
      case kMax:
        return terms_ == 0 && !facts_.is_float() ? facts_.lowest : greatest_.value;
      case kArgMin:
        return least_.index;
      case kArgMax:
        return greatest_.index;
      case kMean:
        return sum_ / terms_;
      case kVar:
        return sum_ / freedom();
      case kStd:
        return std::sqrt(sum_ / freedom());
      case kLogSumExp:
        return std::isfinite(greatest_.value) ? greatest_.value + std::log(sum_) : greatest_.value;
      default:
        return sum_;
    }
  }

  [[nodiscard]] double error(Real value) const {
    if (!facts_.is_float()) return 0;
    const double size = std::abs(static_cast<double>(value));
    switch (options_.op) {
      case kSum:
        return roundoff_ * roundings_ * magnitude_;
      case kMean:
        return roundoff_ * roundings_ * magnitude_ / terms_;
      case kProd:
        return roundoff_ * (8 + 4 * std::sqrt(terms_)) * size;
      case kVar:
        return size * squares_error();
      case kStd:
        return size * (squares_error() / 2 + 2 * roundoff_);
      case kLogSumExp:
        // A term is rescaled at each addition, by an exponential that is a few roundings off. A
        // relative error of the sum is an absolute one of its logarithm.
        return roundoff_ * (5 * roundings_ + run_roundings_ + 2 * size);
      default:
        // A float64 may be rounded to float32 on its way to a half.
        return options_.dtype && size_of(result_) == 2 ? roundoff_ * size : 0;
    }
  }

  [[nodiscard]] bool is_empty() const { return terms_ == 0; }

 private:
  /// The first extreme term, or the first NaN.
  struct Leader {
    Real value;
    int64_t index = -1;

    [[nodiscard]] bool yields_to(Real term, bool is_beyond) const {
      return index < 0 || is_beyond || (std::isnan(term) && !std::isnan(value));
    }
  };

  [[nodiscard]] bool wraps() const {
    return !facts_.is_float() && (options_.op == kSum || options_.op == kProd);
  }

  /// NumPy's `var` divides by zero where its `nanvar` gives NaN.
  [[nodiscard]] Real freedom() const {
    if (terms_ > static_cast<double>(options_.ddof))
      return terms_ - static_cast<Real>(options_.ddof);
    return options_.skip_nan ? kNan : 0;
  }

  /// Relative. Each distance from a mean may be off by some roundings of the terms' range, but by
  /// none of their level, unless they are rounded themselves; Cauchy and Schwarz bound what that
  /// does to the sum of squares.
  [[nodiscard]] double squares_error() const {
    if (sum_ == 0) return 0;
    const Real level = rounds_terms_ ? std::max(greatest_.value, -least_.value) : 0;
    const Real shift = roundings_ * (greatest_.value - least_.value) + 2 * level;
    const auto shift_in_deviations = static_cast<double>(shift / std::sqrt(sum_ / terms_));
    return roundoff_ * (roundings_ + run_roundings_ + shift_in_deviations);
  }

  const ReduceOptions& options_;
  DType result_;
  bool rounds_terms_;  // No float holds them exactly.
  TypeFacts facts_;
  double roundoff_;
  double roundings_;
  double run_roundings_;
  uint64_t bits_;
  Real sum_;  // Of the terms, their squares or their exponentials; or their product.
  Real first_ = 0;
  Real mean_ = 0;
  Leader least_{kInfinity};
  Leader greatest_{-kInfinity};
  double magnitude_ = 0;
  double terms_ = 0;
  int64_t positions_ = 0;
};

}  // namespace

ReduceOp total_of(ScanOp op) {
  constexpr ReduceOp kTotals[] = {kSum, kProd, kMin, kMax, kLogSumExp};
  return kTotals[static_cast<int>(op)];
}

Expected expected_scan(const Dense& in, const ScanOptions& options, DType result) {
  const ReduceOptions totals{
      .op = total_of(options.op), .skip_nan = options.skip_nan, .dtype = options.dtype};
  const Total empty(totals, in.spec.dtype, result,
                    in.spec.shape[from_front(options.axis, in.spec.shape)]);
  Expected expected{Values(in.values.size()), std::vector<double>(in.values.size())};
  for (const std::vector<int64_t>& line : lines_of(in.spec.shape, options.axis, options.reverse)) {
    Total total = empty;
    for (const int64_t number : line) {
      if (!options.exclusive) total.add(in.values[number]);
      expected.values[number] = total.value();
      expected.errors[number] = total.error(expected.values[number]);
      if (options.exclusive) total.add(in.values[number]);
    }
  }
  return expected;
}

Expected expected_reduce(const Dense& in, const ReduceOptions& options, DType result) {
  Dims kept = in.spec.shape;
  if (options.axes.empty()) std::ranges::fill(kept, 1);
  for (const int64_t axis : options.axes) kept[from_front(axis, kept)] = 1;
  Dims reduced = in.spec.shape;
  for (int axis = 0; axis < kept.size(); ++axis) {
    if (kept[axis] == reduced[axis]) reduced[axis] = 1;
  }
  const Dims strides = dense_strides(in.spec.shape);
  const std::vector<int64_t> terms = offsets_of(reduced, strides);
  const Total empty(options, in.spec.dtype, result, static_cast<double>(terms.size()));
  const bool needs_a_term = options.op == kMin || options.op == kMax;
  Expected expected;
  for (const int64_t start : offsets_of(kept, strides)) {
    Total total = empty;
    for (const int64_t term : terms) total.add(in.values[start + term]);
    expected.values.push_back(needs_a_term && total.is_empty() ? kNan : total.value());
    expected.errors.push_back(total.error(expected.values.back()));
  }
  return expected;
}

}  // namespace smemkit::test
