#include <cmath>

#include "support/backend_test.hpp"
#include "support/random.hpp"
#include "support/settings.hpp"
#include "support/written_out.hpp"

// Inputs that array libraries have got wrong, with the right results written out.
namespace smemkit::test {
namespace {

using enum DType;

SMEMKIT_SUITE_ON_BOTH_BACKENDS(EdgeCases);

TEST_P(EdgeCases, NanAndInfinityTouchOnlyTheWindowsThatHoldThem) {
  for (const DType dtype : {kFloat16, kBFloat16, kFloat32, kFloat64}) {
    for (const Real bad : {kNan, kInfinity, -kInfinity}) {
      const Case call = moving_average_case(line(dtype, {1, 1, bad, 1, 1, 1, 1, 1}), {{3}});
      expect_none(faults_of(giving(call, {1, bad, bad, bad, 1, 1, 1, 1}, 2), device()));
    }
  }
}

TEST_P(EdgeCases, WindowOfOneChangesNothing) {
  const Values values{1e16, 1, 1};
  expect_none(
      faults_of(giving(moving_average_case(line(kFloat64, values), {{1}}), values), device()));
}

TEST_P(EdgeCases, OutlierLeavesNoTraceOutsideItsWindows) {
  const Real outlier = -9e33F;
  const Real share = outlier / 5;
  for (const DType dtype : {kFloat32, kFloat64}) {
    const Case call = moving_average_case(line(dtype, {0, 1, outlier, 3, 4, 5, 6, 7, 8, 9}),
                                          {.window = {5}, .origin = {2}, .mode = Mode::kConstant});
    expect_none(faults_of(giving(call, {0, 0.2L, share, share, share, share, share, 5, 6, 7}, 4),
                          device()));
  }
}

TEST_P(EdgeCases, OutlierLeavesNoTraceBehindALongWindow) {
  Operand in = filled({kFloat32, {50'000}}, 1);
  in.values[100] = -9e33F;
  in.values[30'000] = kNan;
  for (const int window : {33, 1000, 9001}) {
    expect_none(faults_of(moving_average_case(in, {{window}}), device()));
  }
}

TEST_P(EdgeCases, WindowLongerThanTheLine) {
  const std::pair<Mode, Values> sums_by_mode[] = {{Mode::kReflect, {20, 18, 16}},
                                                  {Mode::kMirror, {17, 18, 19}},
                                                  {Mode::kNearest, {16, 18, 20}},
                                                  {Mode::kWrap, {18, 18, 18}},
                                                  {Mode::kConstant, {6, 6, 6}}};
  for (const auto& [mode, sums] : sums_by_mode) {
    const Operand in = line(kFloat64, {1, 2, 3});
    const Case average = moving_average_case(in, {.window = {9}, .mode = mode});
    expect_none(faults_of(giving(average, {sums[0] / 9, sums[1] / 9, sums[2] / 9}, 4), device()));
    const Case stencil = stencil_case(in, filled({kInt8, {9}}, 1), {.mode = mode});
    expect_none(faults_of(giving(stencil, sums), device()));
  }
}

TEST_P(EdgeCases, LongestWindowTakesNoLongerThanTheArray) {
  const std::pair<Mode, Real> means[] = {
      {Mode::kReflect, 4}, {Mode::kMirror, 3.5}, {Mode::kNearest, 5}, {Mode::kWrap, 4}};
  for (const auto& [mode, mean] : means) {
    const Case call = moving_average_case(line(kFloat32, {1, 2, 9}),
                                          {.window = {int64_t{1} << 40}, .mode = mode});
    expect_none(faults_of(giving(call, Values(3, mean), 4), device()));
  }
}

TEST_P(EdgeCases, HalvesAreRoundedOnceWhereLapsOfAWindowCancel) {
  for (const DType dtype : {kFloat16, kBFloat16}) {
    const Operand in = line(dtype, {1, -1, -1.0 / 32});
    expect_none(
        faults_of(moving_average_case(in, {.window = {98}, .mode = Mode::kWrap}), device()));
  }
}

TEST_P(EdgeCases, EvenWindowLeansBackUnlessShifted) {
  const Operand in = line(kFloat32, {0, 0, 4, 0, 0});
  expect_none(faults_of(giving(moving_average_case(in, {{2}}), {0, 0, 2, 2, 0}), device()));
  const Case shifted = moving_average_case(in, {.window = {2}, .origin = {-1}});
  expect_none(faults_of(giving(shifted, {0, 2, 2, 0, 0}), device()));
}

TEST_P(EdgeCases, ManyFactorsNearOneDoNotDrift) {
  Random random(0);
  Operand in = filled({kFloat32, {50'000}}, 1);
  for (Real& factor : in.values)
    factor = static_cast<float>(1 + 1e-9 * static_cast<double>(random.between(-10'000, 10'000)));
  expect_none(faults_of(reduce_case(in, {.op = ReduceOp::kProd}), device()));
  expect_none(faults_of(scan_case(in, {.op = ScanOp::kProd}), device()));
}

TEST_P(EdgeCases, LongScanGivesTheSameBitsTwice) {
  Random random(0);
  const ArraySpec spec{kFloat32, {1'000'000}};
  const Case call = scan_case({spec, any_values(random, spec)});
  const Trial trial(call, device());
  trial.call();
  expect_none(trial.faults(trial.expected()));
  const Bytes first = trial.out().allocation();
  trial.restore();
  trial.call();
  EXPECT_TRUE(trial.out().allocation() == first);
}

TEST_P(EdgeCases, HalvesAccumulateInFloat32) {
  for (const DType dtype : {kFloat16, kBFloat16}) {
    const Operand ones = filled({dtype, {4096}}, 1);
    Values counts;
    for (int count = 1; count <= 4096; ++count) counts.push_back(count);
    expect_none(faults_of(giving(scan_case(ones), counts), device()));
    expect_none(faults_of(giving(reduce_case(ones), {4096}), device()));
    expect_none(faults_of(giving(matmul_case(ones, ones), {4096}), device()));
  }
  const Operand large = filled({kFloat16, {100}}, 60000);
  expect_none(faults_of(giving(reduce_case(large, {.op = ReduceOp::kMean}), {60000}), device()));
  expect_none(faults_of(giving(moving_average_case(large, {{7}}), large.values), device()));
}

TEST_P(EdgeCases, MeanOfATallArrayDoesNotStall) {
  if (device().is_cuda() && scale() == Scale::kSmall) GTEST_SKIP() << "too large for this scale";
  const Dims shape{20'000'000, 2};
  const GuardedArray one({kFloat32, {}}, device(), Values{1});
  const Array ones({kFloat32, shape}, device());
  transpose(View(one.view().data(), kFloat32, shape, device(), {0, 0}), ones, {{0, 1}});
  const GuardedArray means({kFloat32, {2}}, device());
  reduce(ones, means, {.axes = {0}, .op = ReduceOp::kMean});
  EXPECT_EQ(means.values(), (Values{1, 1}));
}

TEST_P(EdgeCases, SumsOfOneSignStayAccurate) {
  const Operand tenths = filled({kFloat32, {most_elements() / 2, 2}}, 0.1);
  expect_none(faults_of(reduce_case(tenths), device()));
  expect_none(faults_of(reduce_case(tenths, {.axes = {0}}), device()));
  expect_none(faults_of(scan_case(tenths, {.axis = 0}), device()));
  expect_none(faults_of(scan_case(filled({kFloat32, {most_elements()}}, 0.1)), device()));
}

TEST_P(EdgeCases, DefaultMatmulKeepsEveryBit) {
  const Case call = matmul_case(filled({kFloat32, {1, 1}}, 1024.5), filled({kFloat32, {1, 1}}, 1));
  expect_none(faults_of(giving(call, {1024.5}), device()));
}

TEST_P(EdgeCases, MatrixTimesIdentityIsTheMatrix) {
  Random random(0);
  for (const DType dtype : {kFloat16, kBFloat16, kFloat32, kFloat64}) {
    for (const int side : {8, 131}) {
      const ArraySpec spec{dtype, {side, side}};
      const Operand matrix{spec, any_values(random, spec)};
      Operand identity = filled(spec, 0);
      for (int index = 0; index < side; ++index) identity.values[index * (side + 1)] = 1;
      expect_none(faults_of(giving(matmul_case(matrix, identity), matrix.values), device()));
    }
  }
}

TEST_P(EdgeCases, EmptyInnerAxisGivesZeros) {
  for (const DType dtype : {kFloat16, kBFloat16, kFloat32, kFloat64}) {
    const Case call = matmul_case({{dtype, {3, 2, 0}}}, {{dtype, {3, 0, 3}}});
    expect_none(faults_of(giving(call, Values(18, 0)), device()));
  }
}

TEST_P(EdgeCases, BatchPastTheGridLimit) {
  Random random(0);
  const ArraySpec spec{kFloat32, {65'537, 2, 2}};
  const Operand a{spec, any_values(random, spec)};
  const Operand b{spec, any_values(random, spec)};
  expect_none(faults_of(matmul_case(a, b), device()));
}

TEST_P(EdgeCases, EmptyReductionsGiveTheIdentity) {
  const Operand empty{{kFloat32, {2, 0}}};
  const std::pair<ReduceOp, Real> results[] = {
      {ReduceOp::kSum, 0}, {ReduceOp::kProd, 1}, {ReduceOp::kMean, kNan}};
  for (const auto& [op, result] : results) {
    expect_none(faults_of(giving(reduce_case(empty, {{1}, op}), {result, result}), device()));
  }
}

TEST_P(EdgeCases, ExclusiveScansStartWithTheIdentity) {
  const auto check = [](DType dtype, ScanOp op, const Values& expected) {
    const Case call = scan_case(line(dtype, {1, 0, 1}), {.op = op, .exclusive = true});
    expect_none(faults_of(giving(call, expected), device()));
  };
  check(kBool, ScanOp::kSum, {0, 1, 1});
  check(kBool, ScanOp::kMin, {1, 1, 0});
  check(kBool, ScanOp::kMax, {0, 1, 1});
  check(kUInt8, ScanOp::kProd, {1, 1, 0});
  check(kInt8, ScanOp::kMin, {127, 1, 0});
  check(kInt16, ScanOp::kMax, {-32768, 1, 1});
  check(kUInt64, ScanOp::kMin, {UINT64_MAX, 1, 0});
  check(kFloat16, ScanOp::kMin, {kInfinity, 1, 0});
  check(kFloat64, ScanOp::kMax, {-kInfinity, 1, 1});
}

TEST_P(EdgeCases, ZeroWeightIgnoresEvenANan) {
  for (const bool on_host : {true, false}) {
    Operand weights = line(kFloat32, {1, 0, 2});
    weights.on_host = on_host;
    const Case call = stencil_case(line(kFloat32, {1, 2, kNan, 4, 5}), weights);
    expect_none(faults_of(giving(call, {5, kNan, 10, kNan, 14}), device()));
  }
}

TEST_P(EdgeCases, AddAndScanWorkInPlace) {
  Random random(0);
  const ArraySpec spec{kInt64, {most_elements() - 1}};
  const Operand in{spec, any_values(random, spec)};
  for (Case call : {add_case(in, in), scan_case(in), scan_case(in, {.exclusive = true})}) {
    call.in_place = 0;
    expect_none(faults_of(call, device()));
  }
  const GuardedArray both({kFloat32, {3}}, device(), Values{1, 2, 3});
  add(both, both, both);
  EXPECT_EQ(both.values(), (Values{2, 4, 6}));
}

TEST_P(EdgeCases, OddViewsGiveWhatAContiguousCopyDoes) {
  constexpr int kSide = 68;
  const Layout layouts[] = {{.strides = {-kSide, -1}}, {.strides = {0, 1}},
                            {.strides = {1, 0}},       {.strides = {3 * kSide, 2}},
                            {.strides = {1, kSide}},   {.shift = 1}};
  Random random(0);
  const ArraySpec spec{kFloat32, {kSide, kSide}};
  for (const Layout& layout : layouts) {
    const Operand in{spec, small_integers(random, spec, 1), layout};
    for (const Case& call :
         {add_case(in, in), transpose_case(in), scan_case(in), reduce_case(in, {.axes = {0}}),
          matmul_case(in, in), moving_average_case(in, {{3, 5}}), recurrence_case(0.5, in),
          ewma_case(in, {.span = 9}), stencil_case(in, filled({kFloat32, {3, 3}}, 0.5))}) {
      expect_none(faults_of(call, device()));
    }
  }
}

}  // namespace
}  // namespace smemkit::test
