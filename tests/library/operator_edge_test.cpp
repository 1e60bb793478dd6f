#include <cmath>
#include <numbers>

#include "support/backend_test.hpp"
#include "support/random.hpp"
#include "support/written_out.hpp"

// Inputs on which a scan or a reduction goes wrong if it groups its elements carelessly. Each is
// tried within a tile and across tiles, whole and in parts.
namespace smemkit::test {
namespace {

using enum DType;

/// Longer than a tile on either backend.
constexpr int kLong = 40'000;

class OperatorEdges : public BackendTest {
 protected:
  static void check(const Case& call,
                    std::source_location caller = std::source_location::current()) {
    expect_none(faults_of(call, device()), caller);
    expect_none(faults_of(in_parts(call), device()), caller);
  }
};
INSTANTIATE_TEST_SUITE_P(Cpu, OperatorEdges, testing::Values(Device::cpu()));
INSTANTIATE_TEST_SUITE_P(Cuda, OperatorEdges, testing::Values(Device::cuda()));

Values repeated(const Values& pattern, int times) {
  Values values;
  for (int done = 0; done < times; ++done)
    values.insert(values.end(), pattern.begin(), pattern.end());
  return values;
}

/// Each of `values` `times` in a row.
Values stretched(const Values& values, int times) {
  Values longer;
  for (const Real value : values) longer.insert(longer.end(), times, value);
  return longer;
}

TEST_P(OperatorEdges, ProductsDoNotOverflowInAnyGrouping) {
  for (const DType dtype : {kFloat32, kFloat64}) {
    for (const int times : {1024, kLong / 2}) {
      const Operand in = line(dtype, repeated({2, 0.5}, times));
      check(giving(reduce_case(in, {.op = ReduceOp::kProd}), {1}));
      check(giving(scan_case(in, {.op = ScanOp::kProd}), repeated({2, 1}, times)));
      check(giving(reduce_case(line(dtype, stretched({2, 0.5}, times)), {.op = ReduceOp::kProd}),
                   {1}));
      const Operand columns{{dtype, {2 * times, 3}}, stretched(in.values, 3)};
      check(giving(reduce_case(columns, {{0}, ReduceOp::kProd}), {1, 1, 1}));
    }
  }
}

TEST_P(OperatorEdges, ProductsComeBackFromBeyondTheRange) {
  for (const Real far : {0x1.8p-530L, 0x1.8p530L}) {
    const Operand in =
        line(kFloat64, repeated({1.1, far, far, 1 / far, 1 / far, 1, 1, 1 / 1.1}, 3));
    check(scan_case(in, {.op = ScanOp::kProd}));
    check(scan_case(in, {.op = ScanOp::kProd, .exclusive = true, .reverse = true}));
    check(reduce_case(in, {.op = ReduceOp::kProd}));
  }
}

TEST_P(OperatorEdges, AProductThatHoldsAZeroIsZero) {
  for (const int count : {304, kLong}) {
    Operand in = filled({kFloat64, {count}}, 0);
    for (int index = 0; index < count; ++index) in.values[index] = index;
    check(giving(reduce_case(in, {.op = ReduceOp::kProd}), {0}));
    check(giving(scan_case(in, {.op = ScanOp::kProd}), Values(count, 0)));
  }
}

TEST_P(OperatorEdges, AZeroStateSurvivesFactorsThatOverflow) {
  for (const DType dtype : {kFloat16, kFloat32, kFloat64}) {
    for (const Dims& shape : {Dims{5000}, Dims{kLong}, Dims{5000, 5}}) {
      const Operand zeros = filled({dtype, shape}, 0);
      check(giving(recurrence_case(2.0, zeros, {.axis = 0}), zeros.values));
      check(giving(recurrence_case(filled(zeros.spec, 2), zeros, {.axis = 0, .reverse = true}),
                   zeros.values));
    }
  }
}

TEST_P(OperatorEdges, AnInfinityOutlastsFactorsThatUnderflow) {
  for (const DType dtype : {kFloat32, kFloat64}) {
    Operand in = filled({dtype, {kLong}}, 1);
    in.values[0] = kInfinity;
    const Values infinities(kLong, kInfinity);
    check(giving(recurrence_case(0.5, in), infinities));
    for (const bool adjust : {true, false})
      check(giving(ewma_case(in, {.alpha = 0.5, .adjust = adjust}), infinities));
  }
}

TEST_P(OperatorEdges, RecurrenceRunsFromItsInitialValue) {
  const Operand a = line(kFloat32, {2, 0.5, -1});
  const Operand b = line(kFloat32, {1, 2, 3});
  check(giving(recurrence_case(a, b), {1, 2.5, 0.5}));
  check(giving(recurrence_case(a, b, {}, 4.0), {9, 6.5, -3.5}));
  check(giving(recurrence_case(a, b, {.reverse = true}, 4.0), {4, 1.5, -1}));
  check(giving(recurrence_case(a, filled({kInt8, {2, 1}}, 1), {}, line(kInt64, {0, 10})),
               {1, 1.5, -0.5, 21, 11.5, -10.5}));
}

TEST_P(OperatorEdges, EwmaFadesThroughAGapAsPandasDoes) {
  const Operand in = line(kFloat64, {kNan, 3, kNan, 5, 7});
  check(giving(ewma_case(in, {.alpha = 0.25}), {kNan, 3, 3, 4.28L, 769 / 139.0L}, 16));
  check(giving(ewma_case(in, {.span = 7, .adjust = false}), {kNan, 3, 3, 47 / 13.0L, 58 / 13.0L},
               16));
  check(giving(ewma_case(in, {.alpha = 0.25, .min_count = 3}),
               {kNan, kNan, kNan, kNan, 769 / 139.0L}, 16));
}

TEST_P(OperatorEdges, EwmaHoldsItsValueThroughAGapOfManyTiles) {
  for (const bool adjust : {true, false}) {
    Operand in = filled({kFloat32, {kLong}}, kNan);
    in.values.front() = 3;
    in.values.back() = 5;
    Values means(kLong, 3);
    means.back() = 5;
    check(giving(ewma_case(in, {.halflife = 2, .adjust = adjust}), means, 8));
    check(ewma_case(in, {.halflife = kLong, .adjust = adjust}));
  }
}

TEST_P(OperatorEdges, VarianceIgnoresAHighLevel) {
  Random random(0);
  for (const int count : {100, kLong}) {
    const ArraySpec spec{kFloat32, {count, 2}};
    Operand in{spec, any_values(random, spec)};
    for (Real& value : in.values) value += 1e4;
    // The reference's bound is under 0.01% here.
    check(reduce_case(in, {.op = ReduceOp::kVar}));
    check(reduce_case(in, {.axes = {0}, .op = ReduceOp::kStd, .ddof = 1}));
    check(giving(reduce_case(filled(spec, 1e4 + 0.1), {{0}, ReduceOp::kVar}), {0, 0}));
  }
}

TEST_P(OperatorEdges, AVarianceTooSmallForItsTypeIsNeverNan) {
  const ArraySpec spec{kFloat32, {kLong}};
  Operand in = filled(spec, 0);
  for (int k = 1; k < kLong; ++k) in.values[k] = k % 8 == 7 ? 0 : 2e-23F;
  check(giving(reduce_case(in, {.op = ReduceOp::kVar}), {0}));
}

TEST_P(OperatorEdges, AnIndexIsThatOfTheFirstExtremeOrNan) {
  for (const int count : {40, kLong}) {
    for (const auto& [op, peak] : {std::pair{ReduceOp::kArgMax, 9}, {ReduceOp::kArgMin, -9}}) {
      Operand in = filled({kFloat32, {count}}, 1);
      const int first = count / 4 + 1;
      const int nan = count / 2 + 3;
      for (const int index : {first, first + 1, count / 2, count - 1}) in.values[index] = peak;
      check(giving(reduce_case(in, {.op = op}), {Real(first)}));
      in.values[nan] = in.values[count - 2] = kNan;
      check(giving(reduce_case(in, {.op = op}), {Real(nan)}));
      check(giving(reduce_case(in, {.op = op, .skip_nan = true}), {Real(first)}));
      // The order is that of the indices, however the elements lie.
      in.spec.shape = {4, count / 4};
      in.layout.strides = {-1, -4};
      check(giving(reduce_case(in, {.axes = {1, 0}, .op = op, .skip_nan = true}), {Real(first)}));
    }
  }
  check(giving(reduce_case(line(kFloat32, {-0.0, 0.0}), {.op = ReduceOp::kArgMax}), {0}));
  check(giving(reduce_case(line(kInt64, {INT64_MAX, INT64_MAX}), {.op = ReduceOp::kArgMin}), {0}));
  check(giving(
      reduce_case(line(kFloat64, {kNan, -kInfinity}), {.op = ReduceOp::kArgMax, .skip_nan = true}),
      {1}));
}

TEST_P(OperatorEdges, SkippingEveryElementLeavesNothing) {
  using enum ReduceOp;
  const std::pair<ReduceOp, Real> results[] = {
      {kSum, 0},    {kProd, 1},   {kMin, kNan},  {kMax, kNan},  {kMean, kNan},
      {kVar, kNan}, {kStd, kNan}, {kArgMin, -1}, {kArgMax, -1}, {kLogSumExp, -kInfinity}};
  for (const int count : {3, kLong}) {
    for (const auto& [op, result] : results)
      check(giving(reduce_case(filled({kFloat32, {count}}, kNan), {.op = op, .skip_nan = true}),
                   {result}));
  }
}

TEST_P(OperatorEdges, LogSumExpTakesInfinitiesAndLargeValues) {
  for (const DType dtype : {kFloat32, kFloat64}) {
    check(giving(
        scan_case(line(dtype, {-kInfinity, -kInfinity, 1000, 1000}), {.op = ScanOp::kLogSumExp}),
        {-kInfinity, -kInfinity, 1000, 1000 + std::numbers::ln2_v<Real>}, 2));
    const Operand in = line(dtype, stretched({-kInfinity, 1000, -1000, kInfinity}, kLong / 2));
    check(scan_case(in, {.op = ScanOp::kLogSumExp}));
    check(giving(reduce_case(in, {.op = ReduceOp::kLogSumExp}), {kInfinity}));
    // log(1 + x) would round this to zero.
    check(giving(reduce_case(line(dtype, {0, -40}), {.op = ReduceOp::kLogSumExp}),
                 {std::exp(-40.0L)}, 128));
  }
}

}  // namespace
}  // namespace smemkit::test
