#include "engines/cascade/encoding.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

#include "engines/common/weight.hpp"

namespace smemkit::cascade {
namespace {

/// Whether every sum of an integer result is at most `limit` in size. If `counts_fractions`, its
/// unit is the last bit of its weights, and constants must be whole.
bool sums_stay_below(double limit, const Cascade& cascade, bool counts_fractions = false) {
  const Filter& filter = cascade.filter;
  if (is_floating(filter.in.dtype)) return false;
  double bound =
      std::max(IntegerRange(filter.in.dtype).bound(), IntegerRange(filter.out.dtype).bound());
  for (const AxisBoundary& boundary : filter.boundaries) {
    if (boundary.mode != Mode::kConstant) continue;
    const double cval = boundary.cval;
    if (std::isnan(cval) || (counts_fractions && cval != std::trunc(cval))) return false;
    bound = std::max(bound, std::fabs(cval));
  }
  return std::ranges::all_of(cascade.stages, [&](const Stage& stage) {
    double total = stage.weights.empty() ? static_cast<double>(stage.volume()) : 1;
    double scale = 1;
    for (const double weight : stage.weights) {
      total += std::fabs(weight);
      while (counts_fractions && scale < limit && weight * scale != std::trunc(weight * scale))
        scale *= 2;
    }
    return total * scale * bound <= limit;
  });
}

/// Whether float32 holds every sum of an integer result exactly, and rounds no mean up to a whole
/// number.
bool is_exact_in_floats(const Cascade& cascade) {
  return sums_stay_below(0x1p23, cascade, /*counts_fractions=*/true);
}

bool averages(const Stage& stage) {
  return std::ranges::all_of(stage.weights, [](double weight) { return weight >= 0; }) &&
         std::accumulate(stage.weights.begin(), stage.weights.end(), 0.0) < 1 + 0x1p-40;
}

/// Whether it is a mean of values that the result's type holds, but for a fraction of 1.
bool stays_in_range(const Filter& filter, const Stage& stage) {
  return averages(stage) && filter.in.dtype == filter.out.dtype &&
         std::ranges::all_of(filter.boundaries,
                             [](const AxisBoundary& boundary) { return boundary.cval == 0; });
}

uint64_t number_bits(CellType type, double number) {
  return type == CellType::kFloat ? std::bit_cast<uint32_t>(static_cast<float>(number))
                                  : std::bit_cast<uint64_t>(number);
}

uint64_t weight_bits(CellType type, double weight) {
  return number_bits(type, type == CellType::kFloat ? weight_as<float>(weight) : weight);
}

Coding coding_of(const Rule& rule, DType dtype, const operators::OrderKeys& keys) {
  return {dtype, static_cast<int>(size_of(dtype)),
          takes_keys(rule.statistic) || !is_floating(dtype), keys};
}

}  // namespace

CellType cell_type_for(const Cascade& cascade) {
  const DType in = cascade.filter.in.dtype;
  const DType out = cascade.filter.out.dtype;
  if (takes_keys(cascade.rule.statistic))
    return size_of(out) == 8 ? CellType::kLongKey : CellType::kKey;
  const bool fits = filter_dtype(in) != DType::kFloat64 && out != DType::kFloat64 &&
                    (is_floating(out) || is_exact_in_floats(cascade));
  return fits ? CellType::kFloat : CellType::kDouble;
}

bool can_share_trip(const Cascade& cascade) {
  return takes_keys(cascade.rule.statistic) || is_floating(cascade.filter.out.dtype) ||
         sums_stay_below(0x1p52, cascade);
}

bool can_sum_keys(const Cascade& cascade, const Group& group) {
  const DType dtype = cascade.filter.in.dtype;
  if (cascade.rule.statistic != Statistic::kWeightedSum || dtype != cascade.filter.out.dtype ||
      size_of(dtype) > 2 || is_floating(dtype) || dtype == DType::kBool)
    return false;
  const auto is_element = [range = IntegerRange(dtype)](const AxisBoundary& boundary) {
    return boundary.mode != Mode::kConstant ||
           range.wrapped(std::trunc(boundary.cval)) == boundary.cval;
  };
  return std::ranges::all_of(cascade.filter.boundaries, is_element) &&
         std::ranges::all_of(group, [&](const Stage* stage) {
           return stage->is_line() && averages(*stage) && mirror_sign(stage->weights, dtype) == 1;
         });
}

bool has_small_results(const Cascade& cascade) {
  return !is_floating(cascade.filter.out.dtype) && sums_stay_below(0x1p30, cascade);
}

Coding input_coding(const Rule& rule, DType dtype) {
  return coding_of(rule, dtype, input_keys(rule, dtype));
}

Coding output_coding(const Rule& rule, DType dtype, bool are_small) {
  Coding coding = coding_of(rule, dtype, output_keys(rule, dtype));
  coding.are_small = are_small;
  return coding;
}

Rounding rounding_of(CellType type, const Rule& rule, const Filter& filter, const Stage& stage,
                     bool is_last) {
  const bool is_mean = rule.statistic == Statistic::kMean;
  const double divisor = is_mean ? static_cast<double>(stage.volume()) : 1;
  const bool truncates = !takes_keys(rule.statistic) && !is_floating(filter.out.dtype) && !is_last;
  const bool scales = type == CellType::kFloat && !is_floating(filter.out.dtype);
  const auto nearest = static_cast<float>(1 / divisor);
  return {.divisor = divisor,
          .inverse = 1 / divisor,
          .greater_inverse =
              scales ? std::nextafter(nearest, nearest * divisor < 1 ? 2.0F : nearest) : 0,
          .fixed_inverse = divisor > 1 ? static_cast<uint32_t>(std::ceil(0x1p32 / divisor)) : 0,
          .divides = is_mean && divisor > 1,
          .truncates = truncates,
          .wraps = truncates && !stays_in_range(filter, stage),
          .range = truncates ? IntegerRange(filter.out.dtype) : IntegerRange()};
}

uint64_t constant_bits(CellType type, const Rule& rule, DType in, double cval) {
  if (type == CellType::kSumPair) return static_cast<uint64_t>(cval);
  const bool is_number = type == CellType::kFloat || type == CellType::kDouble;
  return is_number ? number_bits(type, cval) : constant_key(rule, in, cval);
}

void write_weights(void* cells, CellType type, std::span<const double> weights) {
  for (std::size_t k = 0; k < weights.size(); ++k) {
    const uint64_t bits = weight_bits(type, weights[k]);
    std::memcpy(static_cast<char*>(cells) + k * cell_bytes(type), &bits, cell_bytes(type));
  }
}

}  // namespace smemkit::cascade
