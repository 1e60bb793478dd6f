#include "support/random_totals.hpp"

#include <algorithm>
#include <cmath>

#include "support/random_operands.hpp"
#include "support/settings.hpp"

namespace smemkit::test {
namespace {

using enum ReduceOp;

bool selects(ReduceOp op) { return op == kMin || op == kMax || op == kArgMin || op == kArgMax; }

/// Mostly none; otherwise any type that the op may give for `terms` elements of type `in`.
std::optional<DType> draw_dtype(Random& random, DType in, ReduceOp op, int64_t terms) {
  if (random.chance(0.75)) return std::nullopt;
  const auto integer = static_cast<DType>(
      random.between(static_cast<int>(DType::kInt8), static_cast<int>(DType::kUInt64)));
  const TypeFacts from = facts_of(in);
  const TypeFacts to = facts_of(integer);
  if (op == kArgMin || op == kArgMax)
    return to.lowest < 0 && terms <= to.highest ? integer : DType::kInt32;
  if (!from.is_float() && (op == kMin || op == kMax))
    return to.lowest <= from.lowest && from.highest <= to.highest ? integer : in;
  if (!from.is_float() && (op == kSum || op == kProd) && random.chance(0.6)) return integer;
  return random.float_dtype();
}

/// Gives values that suit `op` on `terms` elements, and says whether its results are exact. Repeats
/// of one value, as in a broadcast view, would make a sum's rounding errors pile up, so those are.
bool fill_for_totals(Random& random, Operand& in, const ReduceOptions& options, int64_t terms) {
  const ReduceOp op = options.op;
  const TypeFacts facts = facts_of(in.spec.dtype);
  const bool repeats = is_broadcast(in.spec.shape, in.layout);
  const bool is_converted =
      !facts.is_float() && facts_of(options.dtype.value_or(in.spec.dtype)).is_float();
  const bool exact = is_converted || (facts.is_float() && (repeats || random.chance(0.5)));
  if (op == kProd) {
    const ArraySpec like{is_converted ? DType::kFloat32 : in.spec.dtype, in.spec.shape};
    in.values = factors(random, like, terms, exact, !repeats && !is_converted);
  } else if (selects(op)) {
    in.values =
        exact || random.chance(0.5) ? peaks(random, in.spec, terms) : any_values(random, in.spec);
  } else {
    in.values = exact ? small_integers(random, in.spec, terms) : any_values(random, in.spec);
  }
  if (is_converted) {
    for (Real& value : in.values) value = std::clamp(value, facts.lowest, facts.highest);
  }
  if (facts.is_float() && (op == kVar || op == kStd || op == kLogSumExp)) {
    // Squares of a high level would cancel, and exponentials of it would overflow.
    const Real level = random.one_of({0, 0, -100, 1000});
    const Real spread = random.one_of({1, 1, 10, 60});
    for (Real& value : in.values) value = level + spread * value;
  }
  maybe_add_specials(random, in.spec.dtype, in.values);
  if (options.skip_nan) punch_gaps(random, in);
  return exact && (op == kSum || op == kProd);
}

/// A shape and one of its axes, which is often the longest, so that lines cross tiles.
std::pair<Dims, int64_t> shape_and_axis(Random& random) {
  const Dims shape = random.shape(random.size(), 1);
  if (random.chance(0.3)) return {shape, std::ranges::max_element(shape) - shape.begin()};
  return {shape, some_axes(random, shape.size(), 1)[0]};
}

/// Factors of at most 1 in size, that forget in about `memory` steps. If `exact` they are plus or
/// minus one, until a zero.
Operand draw_factors(Random& random, const Dims& shape, int64_t memory, bool exact) {
  Operand a = operand(random, exact ? random.real_dtype() : random.float_dtype(), shape);
  const double rate = 1 / static_cast<double>(memory);
  const bool has_signs = facts_of(a.spec.dtype).lowest < 0 && (exact || memory < 300);
  a.values.resize(count_of(shape));
  for (Real& value : a.values) {
    value = exact ? (random.chance(rate) ? 0 : 1) : 1 - rate * random.fraction();
    if (has_signs && random.chance(0.3)) value = -value;
  }
  if (!a.values.empty() && facts_of(a.spec.dtype).is_float() && random.chance(0.05))
    a.values[random.between(0, std::ssize(a.values) - 1)] = kNan;
  return a;
}

/// Small integers, which every type holds.
Operand integer_operand(Random& random, DType dtype, const Dims& shape, int64_t terms) {
  Operand result = operand(random, dtype, shape);
  result.values = small_integers(random, result.spec, terms);
  const TypeFacts facts = facts_of(dtype);
  for (Real& value : result.values) value = std::clamp(value, facts.lowest, facts.highest);
  return result;
}

}  // namespace

Case draw_scan(Random& random) {
  const auto [shape, axis] = shape_and_axis(random);
  const ScanOp op = random.one_of(
      {ScanOp::kSum, ScanOp::kSum, ScanOp::kProd, ScanOp::kMin, ScanOp::kMax, ScanOp::kLogSumExp});
  const int64_t terms = extent_along(shape, axis);
  Operand in = operand(random, random.real_dtype(), shape);
  const ScanOptions options{.axis = axis,
                            .op = op,
                            .exclusive = random.chance(0.35),
                            .reverse = random.chance(0.35),
                            .skip_nan = random.chance(0.3),
                            .dtype = draw_dtype(random, in.spec.dtype, total_of(op), terms)};
  const bool exact = fill_for_totals(
      random, in, {.op = total_of(op), .skip_nan = options.skip_nan, .dtype = options.dtype},
      terms);
  Case test_case = scan_case(std::move(in), options);
  test_case.exact = exact;
  maybe_in_place(random, test_case, 0);
  return test_case;
}

namespace {

Case draw_reduce_of(Random& random, const Dims& shape, DType dtype, bool is_aligned) {
  const int count = random.chance(0.5) ? std::min(shape.size(), 1)
                                       : static_cast<int>(random.between(0, shape.size()));
  ReduceOptions options{.axes = some_axes(random, shape.size(), count),
                        .op = random.one_of({kSum, kSum, kProd, kMin, kMax, kMean, kVar, kStd,
                                             kArgMin, kArgMax, kLogSumExp}),
                        .keepdims = random.chance(0.3),
                        .skip_nan = random.chance(0.3)};
  int64_t terms = options.axes.empty() ? count_of(shape) : 1;
  for (const int64_t axis : options.axes) terms *= extent_along(shape, axis);
  if (terms == 0 && selects(options.op)) options.op = kMean;
  if (options.op == kVar || options.op == kStd) options.ddof = random.one_of({0, 0, 1, 1, 3});
  Operand in = operand(random, dtype, shape);
  if (is_aligned) in.layout = {.guard_bytes = 0};
  options.dtype = draw_dtype(random, in.spec.dtype, options.op, terms);
  const bool exact = fill_for_totals(random, in, options, terms);
  Case test_case = reduce_case(std::move(in), options);
  test_case.exact = exact;
  return test_case;
}

}  // namespace

Case draw_reduce(Random& random) {
  const Dims shape = random.shape(random.size(), 0);
  return draw_reduce_of(random, shape, random.real_dtype(), false);
}

namespace {

/// Floats whose rows are whole chunks, or channels, in each plain option.
Case draw_short_lines(Random& random) {
  const bool scans = random.chance(0.5);
  const int64_t length = scans ? 4 * random.up_to(520) : random.between(2, 4);
  const Dims shape{random.up_to(most_elements() / length), length};
  const ScanOp op = random.one_of({ScanOp::kSum, ScanOp::kSum, ScanOp::kMin, ScanOp::kMax});
  const ReduceOptions options{.axes = {1},
                              .op = !scans && random.chance(0.3) ? kMean : total_of(op),
                              .skip_nan = random.chance(0.3)};
  Operand in{.spec = {random.float_dtype(), shape}, .layout = {.guard_bytes = 0}};
  const bool exact = fill_for_totals(random, in, options, length);
  Case test_case =
      scans ? scan_case(std::move(in), {.axis = 1, .op = op, .skip_nan = options.skip_nan})
            : reduce_case(std::move(in), options);
  test_case.exact = exact;
  if (scans) maybe_in_place(random, test_case, 0);
  return test_case;
}

}  // namespace

Case draw_reduce_of_chunks(Random& random) {
  if (random.chance(0.4)) return draw_short_lines(random);
  const int64_t row = 8 * (7 + random.up_to(300));
  Dims shape = random.shape(std::max<int64_t>(most_elements() / row, 1), 0);
  if (shape.size() < kMaxRank) shape.push_back(row);
  return draw_reduce_of(random, shape, random.float_dtype(), true);
}

Case draw_recurrence(Random& random) {
  const auto [shape, axis] = shape_and_axis(random);
  const int64_t length = extent_along(shape, axis);
  const bool exact = random.chance(0.4);
  const int64_t memory = exact ? random.up_to(4 * length + 1) : random.up_to(30'000);

  // One of the two has the whole shape.
  const bool is_b_whole = random.chance(0.85);
  OperandOrNumber a =
      exact ? random.one_of({1.0, -1.0, 0.0}) : 1 - 0.9 / static_cast<double>(memory);
  if (!is_b_whole || random.chance(0.75)) {
    a = draw_factors(random, is_b_whole && random.chance(0.3) ? shrunk(random, shape) : shape,
                     memory, exact);
  }
  const Operand* factors = std::get_if<Operand>(&a);
  const DType dtype =
      factors != nullptr && random.chance(0.7) ? factors->spec.dtype : random.real_dtype();
  const Dims b_shape = is_b_whole ? shape : shrunk(random, shape);
  Operand b = exact ? integer_operand(random, dtype, b_shape, length + 1)
                    : any_operand(random, dtype, b_shape);
  // Over a long memory, the factors' roundings could exceed a sum of terms that cancel.
  if (!exact && memory >= 300 && facts_of(dtype).lowest < 0) {
    for (Real& value : b.values) value = value == facts_of(dtype).lowest ? 0 : std::abs(value);
  }

  OperandOrNumber initial = random.one_of({0.0, 0.0, 3.0, -8.0});
  if (random.chance(0.35)) {
    Dims lines;
    for (int other = 0; other < shape.size(); ++other) {
      if (other != from_front(axis, shape)) lines.push_back(shape[other]);
    }
    if (random.chance(0.4)) lines = shrunk(random, lines);
    initial = integer_operand(random, random.real_dtype(), lines, 1);
  }
  const int last_target = factors != nullptr ? 1 : 0;
  Case test_case =
      recurrence_case(std::move(a), std::move(b), {.axis = axis, .reverse = random.chance(0.35)},
                      std::move(initial));
  test_case.exact = exact;
  maybe_in_place(random, test_case, static_cast<int>(random.between(0, last_target)));
  return test_case;
}

Case draw_ewma(Random& random) {
  const auto [shape, axis] = shape_and_axis(random);
  EwmaOptions options{.axis = axis, .adjust = random.chance(0.5)};
  const auto steps = static_cast<double>(random.up_to(random.one_of({30, 1000, 10'000'000})));
  std::optional<double>* rate = random.one_of({&options.alpha, &options.span, &options.halflife});
  *rate = rate == &options.alpha ? 1 / steps : rate == &options.span ? steps : steps / 3;
  if (random.chance(0.4)) options.min_count = random.up_to(extent_along(shape, axis) + 2) - 1;
  Operand in = any_operand(random, random.real_dtype(), shape);
  if (random.chance(0.7)) punch_gaps(random, in);
  Case test_case = ewma_case(std::move(in), options);
  maybe_in_place(random, test_case, 0);
  return test_case;
}

}  // namespace smemkit::test
