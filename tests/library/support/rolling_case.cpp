#include "support/rolling_case.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "support/filter_cases.hpp"
#include "support/random_operands.hpp"
#include "support/settings.hpp"

namespace smemkit::test {
namespace {

/// Of the values in some positions.
struct Statistics {
  Real count = 0;
  Real sum = 0;
  Real magnitude = 0;
  Real least = kInfinity;
  Real greatest = -kInfinity;
  /// Of the distances from `least`, and of their squares. No level costs these any precision.
  Real distances = 0;
  Real squares = 0;

  /// As in pandas, a 64-bit integer is first rounded to float64.
  static Statistics of(Real element) {
    const Real value = static_cast<double>(element);
    if (std::isnan(value)) return {};
    return {1, value, std::abs(value), value, value, 0, 0};
  }

  void add(const Statistics& other) {
    if (other.count == 0) return;
    const Statistics own = *this;
    *this = {count + other.count, sum + other.sum, magnitude + other.magnitude,
             std::min(least, other.least), std::max(greatest, other.greatest)};
    for (const Statistics* part : {&own, &other}) {
      if (part->count == 0) continue;
      const Real shift = part->least - least;
      distances += part->distances + part->count * shift;
      squares += part->squares + shift * (2 * part->distances + part->count * shift);
    }
  }
};

/// A binary tree over a line, so that long windows take no quadratic time.
class StatisticsTree {
 public:
  StatisticsTree(const Values& values, const std::vector<int64_t>& line)
      : size_(std::ssize(line)), nodes_(2 * size_) {
    for (int64_t k = 0; k < size_; ++k) nodes_[size_ + k] = Statistics::of(values[line[k]]);
    for (int64_t node = 2 * size_ - 1; node > 1; --node) nodes_[node / 2].add(nodes_[node]);
  }

  [[nodiscard]] Statistics between(int64_t first, int64_t end) const {
    Statistics all;
    for (first += size_, end += size_; first < end; first /= 2, end /= 2) {
      if (first % 2 == 1) all.add(nodes_[first++]);
      if (end % 2 == 1) all.add(nodes_[--end]);
    }
    return all;
  }

 private:
  int64_t size_;
  std::vector<Statistics> nodes_;
};

struct Answer {
  Real value;
  Real error = 0;
};

Answer answer_of(const Statistics& window, const RollingOptions& options, DType result) {
  const Real roundoff = accumulator_roundoff(result);
  const auto terms = static_cast<double>(window.count);
  const Real sum_error =
      roundoff * (sum_roundings(terms) + run_roundings(terms, result)) * window.magnitude;
  if (options.op == RollingOp::kCount) return {window.count};
  if (options.op == RollingOp::kSum) return {window.sum, sum_error};
  if (window.count == 0) return {kNan};
  if (options.op == RollingOp::kMean) return {window.sum / window.count, sum_error / window.count};
  if (options.op == RollingOp::kMin) return {window.least};
  if (options.op == RollingOp::kMax) return {window.greatest};

  if (window.count <= options.ddof || std::isinf(window.magnitude)) return {kNan};
  const Real squares = window.squares - window.distances * window.distances / window.count;
  if (squares == 0) return {0};
  const Real variance = squares / (window.count - options.ddof);
  // Each distance from a mean may be off by some roundings of the range, but by none of the level.
  const Real range = (window.greatest - window.least) / std::sqrt(squares / window.count);
  const Real error = roundoff * (sum_roundings(terms) * (1 + range) + run_roundings(terms, result));
  if (options.op == RollingOp::kVar) return {variance, variance * error};
  return {std::sqrt(variance), std::sqrt(variance) * (error / 2 + 2 * roundoff)};
}

}  // namespace

Expected expected_rolling(const Dense& in, const RollingOptions& options) {
  Expected expected{Values(in.values.size()), std::vector<double>(in.values.size())};
  const int64_t after = options.center ? (options.window - 1) / 2 : 0;
  for (const std::vector<int64_t>& line : lines_of(in.spec.shape, options.axis)) {
    const StatisticsTree tree(in.values, line);
    for (int64_t k = 0; k < std::ssize(line); ++k) {
      const int64_t first = std::max<int64_t>(k + after + 1 - options.window, 0);
      const int64_t end = std::min(k + after + 1, std::ssize(line));
      const Statistics window = tree.between(first, end);
      const Real present = options.op == RollingOp::kCount ? end - first : window.count;
      const Answer answer = present < options.min_count.value_or(options.window)
                                ? Answer{kNan}
                                : answer_of(window, options, filter_result(in.spec.dtype));
      expected.values[line[k]] = answer.value;
      expected.errors[line[k]] = static_cast<double>(answer.error);
    }
  }
  return expected;
}

Case rolling_case(Operand in, const RollingOptions& options) {
  constexpr std::array kNames{"sum", "mean", "var", "std", "min", "max", "count", "median"};
  const ArraySpec result{filter_result(in.spec.dtype), in.spec.shape};
  const int64_t widened_bytes = std::max(bytes_of(result), 4 * count_of(result.shape));
  return {.call_text =
              fmt::format("rolling window={} op={} axis={} min_count={} center={} ddof={}",
                          options.window, kNames[static_cast<int>(options.op)], options.axis,
                          options.min_count.value_or(options.window), options.center, options.ddof),
          .inputs = list_of(in),
          .result = result,
          .call = [=](const std::vector<View>& views, const View& out,
                      Stream stream) { rolling(views[0], out, options, stream); },
          .expect =
              [=](const std::vector<Dense>& inputs) {
                return (options.op == RollingOp::kMedian ? expected_rolling_median
                                                         : expected_rolling)(inputs[0], options);
              },
          .extra_scratch_bytes = options.op == RollingOp::kMedian
                                     ? tile_scratch_bytes({options.window})
                                 : options.window > 64 ? widened_bytes / 2
                                                       : 0};
}

Case draw_rolling(Random& random) {
  const Dims shape = random.shape(random.size(), 1);
  const int64_t axis = some_axes(random, shape.size(), 1)[0];
  const int64_t length = extent_along(shape, axis);
  RollingOptions options{.window = window_for(random, length),
                         .op = static_cast<RollingOp>(random.between(0, 6)),
                         .axis = axis,
                         .center = random.chance(0.4),
                         .ddof = random.one_of({0, 1, 1, 3})};
  if (random.chance(0.8))
    options.min_count = random.up_to(std::min(options.window, length + 1) + 1) - 1;
  Operand in = any_operand(random, random.real_dtype(), shape);
  const bool is_extreme = options.op == RollingOp::kMin || options.op == RollingOp::kMax;
  if (is_extreme && random.chance(0.5))
    in.values = peaks(random, in.spec, std::min(options.window, length + 1));
  if (random.chance(0.7)) punch_gaps(random, in);
  return rolling_case(std::move(in), options);
}

Case draw_rolling_median(Random& random) {
  RollingOptions options{.window = random.up_to(random.chance(0.7) ? 40 : 600),
                         .op = RollingOp::kMedian,
                         .center = random.chance(0.4)};
  const Dims shape = random.shape(std::min(random.size(), 2 * most_elements() / options.window), 1);
  options.axis = some_axes(random, shape.size(), 1)[0];
  if (random.chance(0.8)) options.min_count = random.up_to(options.window + 1) - 1;
  Operand in = any_operand(random, random.real_dtype(), shape);
  if (random.chance(0.7)) punch_gaps(random, in);
  return rolling_case(std::move(in), options);
}

}  // namespace smemkit::test
