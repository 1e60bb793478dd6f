// What pandas' `rolling` gives, written out; random_test.cpp has the calls of any shape.

#include "support/rolling_case.hpp"
#include "support/written_out.hpp"
#include "support/wrong_calls.hpp"

namespace smemkit::test {
namespace {

using enum RollingOp;

class Rolling : public WrongCalls {
 protected:
  static void expect(const Values& in, const RollingOptions& options, const Values& results,
                     double roundings = 0) {
    for (const DType dtype : {DType::kFloat32, DType::kFloat64}) {
      const Case test_case = rolling_case(line(dtype, in), options);
      expect_none(faults_of(giving(test_case, results, roundings), device()));
      expect_none(faults_of(test_case, device()));
    }
  }
};
INSTANTIATE_TEST_SUITE_P(Cpu, Rolling, testing::Values(Device::cpu()));
INSTANTIATE_TEST_SUITE_P(Cuda, Rolling, testing::Values(Device::cuda()));

TEST_P(Rolling, NeedsMinCountValues) {
  const Values gaps{1, kNan, 3, kNan, kNan, 6};
  expect(gaps, {.window = 3, .min_count = 2}, {kNan, kNan, 2, kNan, kNan, kNan});
  expect({1, 2, 3, kNan, 5}, {.window = 2, .op = kMax}, {kNan, 2, 3, kNan, kNan});
}

TEST_P(Rolling, OfNothingOnlyTheSumAndTheCountExist) {
  const Values gaps{1, kNan, kNan};
  expect(gaps, {.window = 2, .op = kSum, .min_count = 0}, {1, 1, 0});
  expect(gaps, {.window = 2, .op = kCount, .min_count = 0}, {1, 1, 0});
  for (const RollingOp op : {kMean, kMin, kMax})
    expect(gaps, {.window = 2, .op = op, .min_count = 0}, {1, 1, kNan});
  expect(gaps, {.window = 2, .op = kVar, .min_count = 0, .ddof = 0}, {0, 0, kNan});
  expect(gaps, {.window = 2, .op = kVar, .min_count = 0}, {kNan, kNan, kNan});
}

TEST_P(Rolling, ACountNeedsPositions) {
  const Values gaps{kNan, kNan, kNan, 4, 5, 6};
  expect(gaps, {.window = 3, .op = kCount}, {kNan, kNan, 0, 1, 2, 3});
  expect(gaps, {.window = 4, .op = kCount, .center = true}, {kNan, kNan, 1, 2, 3, kNan});
  expect(gaps, {.window = 9, .op = kCount, .min_count = 7}, Values(6, kNan));
}

TEST_P(Rolling, AnEvenWindowIsCentredOnItsLaterHalf) {
  expect({1, 2, 4, 8, 16}, {.window = 4, .op = kSum, .min_count = 1, .center = true},
         {3, 7, 15, 30, 28});
}

TEST_P(Rolling, AWindowMayBeFarLongerThanItsAxis) {
  constexpr int64_t kLongest = int64_t{1} << 40;
  expect({2, 1, 4}, {.window = kLongest, .op = kMax, .min_count = 1}, {2, 2, 4});
  expect({2, 1, 4}, {.window = kLongest, .op = kSum, .min_count = 3, .center = true}, {7, 7, 7});
}

TEST_P(Rolling, AnInfinityIsAValue) {
  const Values in{1, kInfinity, 3, 5};
  expect(in, {.window = 2}, {kNan, kInfinity, kInfinity, 4});
  expect(in, {.window = 2, .op = kMin}, {kNan, 1, 3, 3});
  expect(in, {.window = 2, .op = kVar}, {kNan, kNan, kNan, 2}, 2);
  expect(in, {.window = 2, .op = kCount}, {kNan, 2, 2, 2});
}

TEST_P(Rolling, AnOutlierLeavesNoTraceInADeviation) {
  expect({1e9, 1, 2, 3, 5, 5, 5}, {.window = 3, .op = kStd},
         {kNan, kNan, 577350268.3236003608L, 1, std::sqrt(7 / 3.0L), std::sqrt(4 / 3.0L), 0}, 8);
}

// A GPU sums distances from the mean of a run's middle, which may be outliers, or nothing.
TEST_P(Rolling, ADeviationSurvivesAnyMiddle) {
  Random random(19);
  const ArraySpec spec{DType::kFloat32, {2000}};
  for (const Real rare : {Real{1e9}, Real{kNan}, Real{kInfinity}}) {
    Values values = any_values(random, spec);
    for (int k = 0; k < 2000; k += 53) values[k] = rare;
    std::fill_n(values.begin() + 1000, 100, kNan);
    std::fill_n(values.begin() + 1500, 100, 0.1F);
    for (const int64_t window : {18, 19, 45}) {
      const RollingOptions options{.window = window, .op = kStd, .min_count = 2};
      expect_none(faults_of(rolling_case({spec, values}, options), device()));
    }
    const ArraySpec panel{DType::kFloat32, {2000, 256}};
    values = any_values(random, panel);
    for (int col = 0; col < 256; ++col) values[(col + 60) * 256 + col] = rare;
    const RollingOptions down_columns{.window = 252, .op = kStd, .axis = 0, .min_count = 2};
    expect_none(faults_of(rolling_case({panel, values}, down_columns), device()));
  }
}

// The reference's tolerance holds no rounding of the level, and is far below 1%.
TEST_P(Rolling, AVarianceIgnoresTheLevel) {
  Random random(18);
  const ArraySpec spec{DType::kFloat32, {3000}};
  Values values = any_values(random, spec);
  for (Real& value : values) value += 1e4;
  for (const int64_t window : {2, 20, 252}) {
    expect_none(faults_of(rolling_case({spec, values}, {.window = window, .op = kVar}), device()));
  }
}

TEST_P(Rolling, RefusesWrongOptions) {
  const auto refuses_options = [&](const std::string& start, const RollingOptions& options) {
    refuses(start, [&] { rolling(in({8}), out({8}), options); });
  };
  refuses_options("rolling: window is 0", {});
  refuses_options("rolling: window is 1099511627777", {.window = (int64_t{1} << 40) + 1});
  refuses_options("rolling: min_count is 4", {.window = 3, .min_count = 4});
  refuses_options("rolling: min_count is -1", {.window = 3, .min_count = -1});
  refuses_options("rolling: ddof is -1", {.window = 3, .ddof = -1});
  refuses_options("rolling: axis 1", {.window = 3, .axis = 1});
  refuses("rolling: in", [&] { rolling(in({8}, DType::kComplex64), out({8}), {.window = 3}); });
  refuses("rolling: out", [&] { rolling(in({8}, DType::kInt32), out({8}), {.window = 3}); });
  refuses("rolling: out", [&] { rolling(out({8}), out({8}), {.window = 3}); });
}

}  // namespace
}  // namespace smemkit::test
