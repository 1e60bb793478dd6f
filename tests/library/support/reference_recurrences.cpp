#include <algorithm>
#include <cmath>

#include "support/reference.hpp"

namespace smemkit::test {
namespace {

double size_of_value(Real value) { return std::abs(static_cast<double>(value)); }

Real alpha_of(const EwmaOptions& options) {
  if (options.span) return 2 / (Real{*options.span} + 1);
  if (options.halflife) return -std::expm1(-std::log(Real{2}) / *options.halflife);
  return options.alpha.value_or(kNan);
}

/// A weighted mean, with the same means of what its errors grow with. A value's age is minus the
/// logarithm of how far its weight has faded, and an exponential's relative error grows with that.
struct FadingMean {
  Real mean = 0;
  double magnitude = 0;
  double age = 0;
  double aged_magnitude = 0;

  /// The values so far grow older by `ageing` and keep `old_share`; `value` gets `fresh_share`.
  void add(Real value, Real fresh_share, Real old_share, double ageing) {
    // A weight that only underflow made zero keeps an infinity.
    mean = (std::isfinite(mean) ? old_share * mean : mean) + fresh_share * value;
    const auto old = static_cast<double>(old_share);
    age = old * (age + ageing);
    aged_magnitude = old * (aged_magnitude + ageing * magnitude);
    magnitude = old * magnitude + size_of_value(fresh_share * value);
  }
};

}  // namespace

Expected expected_recurrence(const Dense& a, const Dense& b, const Dense& initial,
                             const RecurrenceOptions& options, const ArraySpec& result) {
  const int axis = from_front(options.axis, result.shape);
  Dims lines_shape;
  for (int other = 0; other < result.shape.size(); ++other) {
    if (other != axis) lines_shape.push_back(result.shape[other]);
  }
  const std::vector<int64_t> from_a = broadcast_numbers(a.spec.shape, result.shape);
  const std::vector<int64_t> from_b = broadcast_numbers(b.spec.shape, result.shape);
  const std::vector<int64_t> from_initial = broadcast_numbers(initial.spec.shape, lines_shape);
  const auto length = static_cast<double>(result.shape[axis]);
  const double roundings = 2 * sum_roundings(length) + run_roundings(length, result.dtype);
  const auto roundoff = static_cast<double>(accumulator_roundoff(result.dtype));
  Expected expected{Values(from_b.size()), std::vector<double>(from_b.size())};
  auto start = from_initial.begin();
  for (const std::vector<int64_t>& line : lines_of(result.shape, axis, options.reverse)) {
    // h is a sum of terms, each a `b` times the later factors. Each of those factors may be rounded
    // once itself and once in a product, unless it is plus or minus one.
    Real h = initial.values[*start++];
    double magnitude = size_of_value(h);
    double magnitude_by_factors = 0;
    for (const int64_t number : line) {
      const Real factor = a.values[from_a[number]];
      const Real term = b.values[from_b[number]];
      const double size = size_of_value(factor);
      h = factor * h + term;
      magnitude_by_factors = size * (magnitude_by_factors + (size == 1 ? 0 : magnitude));
      magnitude = size * magnitude + size_of_value(term);
      expected.values[number] = h;
      expected.errors[number] = roundoff * (roundings * magnitude + 2 * magnitude_by_factors);
    }
  }
  return expected;
}

Expected expected_ewma(const Dense& in, const EwmaOptions& options) {
  const Real alpha = alpha_of(options);
  const Real fresh_weight = options.adjust ? 1 : alpha;
  const auto ageing_per_step = static_cast<double>(-std::log1p(-alpha));
  const DType result = filter_result(in.spec.dtype);
  const auto length = static_cast<double>(in.spec.shape[from_front(options.axis, in.spec.shape)]);
  const double memory = std::min(length, static_cast<double>(4 / alpha));
  // For the sum and for its weights: each addition comes with a fading, a few roundings off.
  const double roundings = 5 * sum_roundings(memory) + 2 * run_roundings(memory, result);
  const auto roundoff = static_cast<double>(accumulator_roundoff(result));
  Expected expected{Values(in.values.size()), std::vector<double>(in.values.size())};
  for (const std::vector<int64_t>& line : lines_of(in.spec.shape, options.axis)) {
    FadingMean all;
    Real old_weight = 0;
    double ageing = 0;
    int64_t count = 0;
    for (const int64_t number : line) {
      old_weight *= 1 - alpha;
      ageing += ageing_per_step;
      if (const Real value = in.values[number]; !std::isnan(value)) {
        const Real weight = old_weight + fresh_weight;
        if (alpha == 1) {
          all = {value, size_of_value(value)};
        } else {
          all.add(value, fresh_weight / weight, old_weight / weight, ageing);
        }
        old_weight = options.adjust ? weight : 1;
        ageing = 0;
        ++count;
      }
      const double size = size_of_value(all.mean);
      expected.values[number] = count < std::max<int64_t>(options.min_count, 1) ? kNan : all.mean;
      expected.errors[number] =
          roundoff * (roundings * all.magnitude + 6 * (all.aged_magnitude + all.age * size));
    }
  }
  return expected;
}

}  // namespace smemkit::test
