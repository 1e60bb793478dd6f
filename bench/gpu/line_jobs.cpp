// The jobs that work along one axis, each with its plain loop.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "jobs.hpp"
#include "line_check.hpp"

namespace smemkit::bench {
namespace {

auto results_in(const Line& line) {
  return [&line](int64_t index) { return line[index]; };
}

Line without_gaps(std::span<const double> values) {
  Line kept(values.begin(), values.end());
  std::erase_if(kept, [](double value) { return std::isnan(value); });
  return kept;
}

double sum_of(const Line& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

double variance_of(const Line& values, double ddof) {
  const auto count = static_cast<double>(values.size());
  const double mean = sum_of(values) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return squares / (count - ddof);
}

double window_result(const Line& values, RollingOp op) {
  const auto count = static_cast<double>(values.size());
  if (op == RollingOp::kSum) return sum_of(values);
  if (op == RollingOp::kMean) return sum_of(values) / count;
  if (op == RollingOp::kMin) return std::ranges::min(values);
  if (op == RollingOp::kMax) return std::ranges::max(values);
  if (op == RollingOp::kVar) return variance_of(values, 1);
  return op == RollingOp::kStd ? std::sqrt(variance_of(values, 1)) : count;
}

double statistic_of(const Line& line, ReduceOp op) {
  const Line values = without_gaps(line);
  if (op == ReduceOp::kVar) return variance_of(values, 0);
  if (op == ReduceOp::kStd) return std::sqrt(variance_of(values, 0));
  if (op == ReduceOp::kArgMax) {
    if (values.empty()) return -1;
    return static_cast<double>(std::ranges::find(line, std::ranges::max(values)) - line.begin());
  }
  double sum = 0;
  for (const double value : values) sum += std::exp(value);
  return std::log(sum);
}

std::string line_text(const ArraySpec& spec, int axis) {
  return fmt::format("{} axis {}", text_of(spec), axis);
}

auto checked_by(int axis, const PlainLoop& plain) {
  return
      [=](const View& in, const View& out) { return find_fault_in_lines({in}, out, axis, plain); };
}

}  // namespace

void Jobs::recurrence(const ArraySpec& spec, int axis, bool has_factors, bool reverse) {
  constexpr double kFactor = 0.9375;
  const std::string name = fmt::format("{}{}{}", line_text(spec, axis),
                                       has_factors ? "" : " one factor", reverse ? " reverse" : "");
  if (!wants("recurrence", name)) return;
  const Array factors = random_array(spec, 3, Fill::kFactors);
  const ArrayOrNumber a = has_factors ? ArrayOrNumber(factors) : kFactor;
  const PlainLoop plain = [&](std::vector<Line>& lines) {
    Line& terms = lines[0];
    double h = 0;
    for (std::size_t step = 0; step < terms.size(); ++step) {
      const std::size_t index = reverse ? terms.size() - 1 - step : step;
      terms[index] = h = (has_factors ? lines[1][index] : kFactor) * h + terms[index];
    }
    return results_in(terms);
  };
  measure({"recurrence", name, spec, spec,
           [&](const View& b, const View& out) {
             smemkit::recurrence(a, b, out, {.axis = axis, .reverse = reverse});
           },
           [&](const View& b, const View& out) {
             return find_fault_in_lines({b, factors}, out, axis, plain);
           },
           has_factors ? bytes_of(factors) : 0},
          {});
}

void Jobs::ewma(const ArraySpec& spec, int axis, double span, bool adjust) {
  const EwmaOptions options{.axis = axis, .span = span, .adjust = adjust};
  const PlainLoop plain = [&](std::vector<Line>& lines) {
    const double alpha = 2 / (span + 1);
    const double fresh = adjust ? 1 : alpha;
    double mean = NAN;
    double old = 0;
    for (double& value : lines[0]) {
      old *= 1 - alpha;
      if (!std::isnan(value)) {
        mean = std::isnan(mean) ? value : (old * mean + fresh * value) / (old + fresh);
        old = adjust ? old + fresh : 1;
      }
      value = mean;
    }
    return results_in(lines[0]);
  };
  measure({.group = "ewma",
           .name = fmt::format("{} span {}{}", line_text(spec, axis), span,
                               adjust ? "" : " unadjusted"),
           .in = spec,
           .out = ewma_result(spec, options),
           .run = [&](const View& in, const View& out) { smemkit::ewma(in, out, options); },
           .check = checked_by(axis, plain),
           .fill = Fill::kGaps},
          {});
}

void Jobs::rolling(const ArraySpec& spec, int axis, int64_t window, RollingOp op) {
  constexpr const char* kNames[] = {"sum", "mean", "var", "std", "min", "max", "count"};
  const int64_t min_count = (window + 1) / 2;
  const RollingOptions options{.window = window, .op = op, .axis = axis, .min_count = min_count};
  const PlainLoop plain = [&](std::vector<Line>& lines) {
    return [&, line = std::span(lines[0])](int64_t index) -> double {
      const int64_t positions = std::min(window, index + 1);
      const Line values = without_gaps(line.first(index + 1).last(positions));
      const int64_t count = op == RollingOp::kCount ? positions : std::ssize(values);
      return count < min_count ? NAN : window_result(values, op);
    };
  };
  measure({.group = "rolling",
           .name = fmt::format("{} window {} {}", line_text(spec, axis), window,
                               kNames[static_cast<int>(op)]),
           .in = spec,
           .out = rolling_result(spec, options),
           .run = [&](const View& in, const View& out) { smemkit::rolling(in, out, options); },
           .check = checked_by(axis, plain),
           .fill = Fill::kGaps},
          {});
}

void Jobs::log_sum_exp_scan(const ArraySpec& spec, int axis) {
  const ScanOptions options{axis, ScanOp::kLogSumExp};
  const PlainLoop plain = [](std::vector<Line>& lines) {
    double sum = 0;
    for (double& value : lines[0]) value = sum += std::exp(value);
    return [&sums = lines[0]](int64_t index) { return std::log(sums[index]); };
  };
  measure({"scan", line_text(spec, axis) + " logsumexp", spec, scan_result(spec, options),
           [&](const View& in, const View& out) { smemkit::scan(in, out, options); },
           checked_by(axis, plain)},
          {});
}

void Jobs::statistic(const ArraySpec& spec, int axis, ReduceOp op, bool skip_nan) {
  const ReduceOptions options{.axes = {axis}, .op = op, .keepdims = true, .skip_nan = skip_nan};
  const PlainLoop plain = [&](std::vector<Line>& lines) {
    return [result = statistic_of(lines[0], op)](int64_t) { return result; };
  };
  const char* op_text = op == ReduceOp::kVar      ? "var"
                        : op == ReduceOp::kStd    ? "std"
                        : op == ReduceOp::kArgMax ? "argmax"
                                                  : "logsumexp";
  measure({.group = "reduce",
           .name = fmt::format("{} {}{}", line_text(spec, axis), op_text,
                               skip_nan ? " skipping NaN" : ""),
           .in = spec,
           .out = reduce_result(spec, options),
           .run = [&](const View& in, const View& out) { smemkit::reduce(in, out, options); },
           .check = checked_by(axis, plain),
           .fill = skip_nan ? Fill::kGaps : Fill::kNormal},
          {});
}

}  // namespace smemkit::bench
