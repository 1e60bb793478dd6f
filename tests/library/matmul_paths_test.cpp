#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engines/matmul/runner.hpp"
#include "engines/matmul/wgmma_shapes.hpp"
#include "support/backend_test.hpp"
#include "support/op_case.hpp"
#include "support/random.hpp"
#include "support/settings.hpp"

// Runs every plan that the GPU planner weighs, also those that it would choose only for matrices
// too large to check.
namespace smemkit::test {
namespace {

using enum DType;
using gemm::Plan;

std::string name_of(const Plan& plan) {
  return fmt::format("kernel {}, tile {}x{}{}, cluster {}x{}x{}, precision {}, {} slices",
                     static_cast<int>(plan.kernel), plan.tile.m, plan.tile.n,
                     plan.is_transposed ? " transposed" : "", plan.cluster.down,
                     plan.cluster.across, plan.cluster.deep, static_cast<int>(plan.precision),
                     plan.slices);
}

/// A matmul whose plan the test chooses.
class PlannedTrial {
 public:
  PlannedTrial(const Operand& a, const Operand& b, Precision precision,
               const Layout& out_layout = {})
      : case_(with_layout(matmul_case(a, b), out_layout)),
        trial_(case_, Device::cuda()),
        expected_(trial_.expected()),
        problem_{broadcast(trial_.input(0)), broadcast(trial_.input(1)), trial_.out(), {precision}},
        product_(gemm::product_of(problem_)),
        target_(gemm::target_of(Device::cuda())) {
    target_.sm_count = 2;  // So that a block which stays on its SM gets several items.
  }

  [[nodiscard]] std::vector<Plan> plans(int slices) const {
    return gemm::every_plan(product_, problem_.options, target_, slices);
  }

  void run(const Plan& plan) const {
    trial_.restore();
    gemm::run_plan(problem_, product_, plan, target_, {});
  }

  void expect_exact(const Plan& plan) const {
    SCOPED_TRACE(name_of(plan) + " of " + describe(case_));
    run(plan);
    expect_none(trial_.faults({expected_.values}));
  }

  [[nodiscard]] Values result(const Plan& plan) const {
    run(plan);
    return trial_.out().values();
  }

  /// Whether the `wgmma` kernel can take the plan's shape for this product.
  [[nodiscard]] bool allows(const Plan& plan) const {
    return gemm::wgmma::can_take(product_, plan);
  }

  [[nodiscard]] const Expected& expected() const { return expected_; }

 private:
  static Case with_layout(Case test_case, const Layout& layout) {
    test_case.out_layout = layout;
    return test_case;
  }

  [[nodiscard]] View broadcast(const View& operand) const {
    Dims shape = operand.shape();
    Dims strides = operand.strides();
    for (int axis = 0; axis < shape.size() - 2; ++axis) {
      if (shape[axis] == 1) strides[axis] = 0;
      shape[axis] = case_.result.shape[axis];
    }
    return {operand.data(), operand.dtype(), shape, operand.device(), strides};
  }

  Case case_;
  Trial trial_;
  Expected expected_;
  MatmulProblem problem_;
  gemm::Product product_;
  gemm::Target target_;
};

struct Arithmetic {
  const char* name;
  DType dtype;
  Precision precision = Precision::kFull;

  friend std::ostream& operator<<(std::ostream& stream, const Arithmetic& self) {
    return stream << self.name;
  }
};

class MatmulPaths : public testing::TestWithParam<Arithmetic> {
 protected:
  void SetUp() override { skip_unless_usable(Device::cuda()); }

  /// Every precision multiplies and adds these without rounding.
  Operand integers(const Dims& shape, const Layout& layout = {}) {
    Values values(count_of(shape));
    for (Real& value : values) value = random_.between(-9, 9);
    return {{GetParam().dtype, shape}, values, layout};
  }

  static void expect_every_plan_exact(const Operand& a, const Operand& b, const Layout& out_layout,
                                      int slices) {
    const PlannedTrial trial(a, b, GetParam().precision, out_layout);
    for (const Plan& plan : trial.plans(slices)) {
      if (plan.precision == GetParam().precision) trial.expect_exact(plan);
    }
  }

  /// Past one tile, or at the larger scales past the widest.
  static int64_t side(int64_t past) { return (scale() == Scale::kSmall ? 128 : 384) + past; }

 private:
  Random random_{0};
};

INSTANTIATE_TEST_SUITE_P(Cuda, MatmulPaths,
                         testing::Values(Arithmetic{"float16", kFloat16},
                                         Arithmetic{"bfloat16", kBFloat16},
                                         Arithmetic{"float32", kFloat32},
                                         Arithmetic{"float64", kFloat64},
                                         Arithmetic{"split", kFloat32, Precision::kSplit},
                                         Arithmetic{"tf32", kFloat32, Precision::kTf32}),
                         testing::PrintToStringParamName());

TEST_P(MatmulPaths, TakeAllFourLayouts) {
  const int64_t m = side(8), n = side(16), k = scale() == Scale::kSmall ? 136 : 328;
  for (const Dims& a_strides : {Dims{k, 1}, Dims{1, m}}) {
    for (const Dims& b_strides : {Dims{n, 1}, Dims{1, k}}) {
      expect_every_plan_exact(integers({m, k}, {a_strides}), integers({k, n}, {b_strides}), {}, 1);
    }
  }
}

TEST_P(MatmulPaths, TakeOddSizesAndMisalignedArrays) {
  const int64_t m = 67, n = side(3), k = 131;
  for (const int slices : {1, 3}) {
    expect_every_plan_exact(integers({m, k}, {.shift = 1}), integers({k, n}, {.shift = 3}),
                            {.shift = 1}, slices);
  }
}

TEST_P(MatmulPaths, StopAtTheEdgeOfAlignedRowsWithGaps) {
  const int64_t m = 61, n = 67, k = 131;
  expect_every_plan_exact(integers({m, k}, {{136, 1}}), integers({k, n}, {{72, 1}}), {{72, 1}}, 1);
}

TEST_P(MatmulPaths, TakeReversedAndSlicedViews) {
  const int64_t m = 40, n = 48, k = 136;
  expect_every_plan_exact(integers({m, k}, {{-k, 1}}), integers({k, n}, {{1, -k}}), {{2, 2 * m}},
                          1);
  expect_every_plan_exact(integers({m, k}, {{2 * k, 2}}), integers({k, n}, {{n, -1}}), {{-n, 1}},
                          2);
}

TEST_P(MatmulPaths, BroadcastBatches) {
  for (const int slices : {1, 2}) {
    expect_every_plan_exact(integers({2, 1, 24, 128}), integers({1, 3, 128, 16}), {}, slices);
  }
}

TEST_P(MatmulPaths, TakeVectors) {
  const int64_t n = 72, k = 523;
  expect_every_plan_exact(integers({1, k}), integers({k, n}), {}, 2);
  expect_every_plan_exact(integers({n, k}, {{528, 1}}), integers({k, 1}), {}, 1);
}

TEST_P(MatmulPaths, PeelOffRowsOrColumns) {
  const PlannedTrial trial(integers({33, 50}), integers({50, 35}), GetParam().precision);
  trial.expect_exact({.peeled_rows = 1});
  trial.expect_exact({.peeled_cols = 1});
  trial.expect_exact({.peeled_cols = 3});
}

class MatmulShapes : public MatmulPaths {
 protected:
  void SetUp() override {
    MatmulPaths::SetUp();
    if (!IsSkipped() && !gemm::target_of(Device::cuda()).has_hopper) GTEST_SKIP() << "needs sm_90a";
  }

  static Plan plan_of(gemm::TileShape tile, bool is_transposed, gemm::ClusterShape cluster) {
    return {.kernel = gemm::Kernel::kWgmma,
            .precision = GetParam().precision,
            .tile = tile,
            .is_transposed = is_transposed,
            .cluster = cluster};
  }
};

INSTANTIATE_TEST_SUITE_P(Cuda, MatmulShapes,
                         testing::Values(Arithmetic{"float16", kFloat16},
                                         Arithmetic{"bfloat16", kBFloat16},
                                         Arithmetic{"tf32", kFloat32, Precision::kTf32}),
                         testing::PrintToStringParamName());

TEST_P(MatmulShapes, TakeEveryWidthInEveryLayout) {
  const int64_t m = 16, n = 248, k = 72;
  const int bytes = static_cast<int>(size_of(GetParam().dtype));
  for (const bool a_is_k_major : {true, false}) {
    for (const bool b_is_k_major : {true, false}) {
      if (bytes == 4 && !(a_is_k_major && b_is_k_major)) continue;
      const PlannedTrial trial(integers({m, k}, {a_is_k_major ? Dims{k, 1} : Dims{1, m}}),
                               integers({k, n}, {b_is_k_major ? Dims{1, k} : Dims{n, 1}}),
                               GetParam().precision);
      for (int width = 16; width <= gemm::wgmma::kMostWidth; width += 16) {
        if (gemm::wgmma::has_width(width, bytes, b_is_k_major))
          trial.expect_exact(plan_of({64, width}, false, {}));
      }
    }
  }
}

TEST_P(MatmulShapes, TakeEveryCluster) {
  const int64_t m = side(8), n = 72, k = 520;
  const PlannedTrial trial(integers({m, k}), integers({k, n}, {{1, k}}), GetParam().precision);
  bool is_transposed = false;
  for (const gemm::ClusterShape& cluster : gemm::wgmma::kClusters) {
    trial.expect_exact(plan_of({64, is_transposed ? 32 : 64}, is_transposed, cluster));
    is_transposed = !is_transposed;
  }
}

// The rest of such an operand's tile is never written, and must reach no output.
TEST_P(MatmulShapes, TakeAnOperandThatIsShorterThanItsTile) {
  const int64_t n = 72, k = 520;
  for (const int64_t m : {1, 21}) {
    const PlannedTrial trial(integers({m, k}), integers({k, n}, {{1, k}}), GetParam().precision);
    for (const bool is_transposed : {false, true}) {
      for (const gemm::ClusterShape cluster : {gemm::ClusterShape{}, {2, 2, 1}, {1, 1, 2}})
        trial.expect_exact(plan_of({64, 64}, is_transposed, cluster));
    }
  }
}

TEST_P(MatmulShapes, TakeRandomProducts) {
  const bool is_small = scale() == Scale::kSmall;
  for (uint64_t number = 0; number < (is_small ? 8 : 24); ++number) {
    Random random(number * 8 + static_cast<uint64_t>(GetParam().dtype));
    const int64_t unit = random.one_of({1, 8, 8});
    const auto extent = [&](int64_t most) { return round_up(random.between(1, most), unit); };
    const int64_t batch = random.one_of({1, 1, 3});
    int64_t m = extent(GetParam().dtype == kFloat32 ? 64 : 200), n = extent(300);
    if (random.chance(0.5)) std::swap(m, n);
    const int64_t k = extent(is_small ? 400 : 700) + 16;
    const Dims a{batch, m, k}, b{batch, k, n};
    const PlannedTrial trial(integers(a, random.output_layout(a)),
                             integers(b, random.output_layout(b)), GetParam().precision,
                             random.output_layout({batch, m, n}));
    const std::vector<Plan> plans = trial.plans(random.one_of({1, 1, 1, 2}));
    const auto sample = std::ranges::find(plans, gemm::Kernel::kWgmma, &Plan::kernel);
    ASSERT_NE(sample, plans.end());
    Plan plan = *sample;
    do {
      plan.tile = {random.one_of({64, 128}), static_cast<int>(16 * random.between(1, 16))};
      plan.is_transposed = random.chance(0.5);
      plan.cluster =
          gemm::wgmma::kClusters[random.between(0, std::ssize(gemm::wgmma::kClusters) - 1)];
    } while (!trial.allows(plan));
    trial.expect_exact(plan);
  }
}

// Slow stores hold up other warps' reads of a stage, which the next copy must not overtake.
TEST_P(MatmulPaths, RepeatTheirBitsWhileStoresAreSlow) {
  if (scale() == Scale::kSmall) GTEST_SKIP() << "needs a GPU that is fully loaded";
  const int64_t m = 2560, n = 2560, k = 512;
  const DType dtype = GetParam().dtype;
  const Operand left = integers({m, k});
  const GuardedArray a(left.spec, Device::cuda(), left.values);
  const GuardedArray out({dtype, {m, n}}, Device::cuda(), Layout{{n + 1, 1}});
  const auto product = [&] {
    matmul(a, a.view().transposed(), out, {GetParam().precision});
    return out.allocation();
  };
  const Bytes first = product();
  for (int run = 0; run < 4; ++run) ASSERT_TRUE(product() == first);
}

class MatmulPrecision : public BackendTest {
 protected:
  static constexpr int64_t kSide = 40;
  static int64_t depth() { return scale() == Scale::kSmall ? 512 : 4096; }

  /// A row-major float32 matrix of `value(row, col)`.
  template <class Value>
  static Operand matrix(int64_t rows, int64_t cols, Value value) {
    Values values(rows * cols);
    for (int64_t index = 0; index < rows * cols; ++index)
      values[index] = value(index / cols, index % cols);
    return {{kFloat32, {rows, cols}}, values};
  }

  template <class ValueA, class ValueB>
  static PlannedTrial trial_of(ValueA a, ValueB b, Precision precision = Precision::kSplit) {
    return {matrix(kSide, depth(), a),
            matrix(depth(), kSide, [&](int64_t k, int64_t col) { return b(col, k); }), precision};
  }

  static double error_of(const Values& result, const Values& exact) {
    Real errors = 0;
    Real norm = 0;
    for (std::size_t index = 0; index < exact.size(); ++index) {
      errors += (result[index] - exact[index]) * (result[index] - exact[index]);
      norm += exact[index] * exact[index];
    }
    return static_cast<double>(std::sqrt(errors / norm));
  }

  /// Calls `check(result, full)` for each plan of reduced precision, with the FMA kernel's result.
  template <class Check>
  static void compare_with_full(const PlannedTrial& trial, Check check) {
    const std::vector<Plan> plans = trial.plans(1);
    const Values full = trial.result(*std::ranges::find(plans, gemm::Kernel::kFma, &Plan::kernel));
    for (const Plan& plan : plans) {
      SCOPED_TRACE(name_of(plan));
      if (plan.precision != Precision::kFull) check(trial.result(plan), full);
    }
  }

  static void expect_error_within(double times_full, const PlannedTrial& trial) {
    const Values& exact = trial.expected().values;
    compare_with_full(trial, [&](const Values& result, const Values& full) {
      EXPECT_LE(error_of(result, exact), times_full * error_of(full, exact));
    });
  }

  void SetUp() override {
    BackendTest::SetUp();
    if (!IsSkipped() && gemm::target_of(device()).architecture < 80) GTEST_SKIP() << "needs sm_80";
  }

  double fraction() { return random_.fraction(); }
  double either_sign() { return 2 * fraction() - 1; }

 private:
  Random random_{1};
};

INSTANTIATE_TEST_SUITE_P(Cuda, MatmulPrecision, testing::Values(Device::cuda()));

/// From 1e-15 to 1e15, in no order.
double scale_of(int64_t index) { return std::pow(10.0, index * 7 % 31 - 15); }

TEST_P(MatmulPrecision, SplitIsAsAccurateAsFull) {
  const auto mixed = [&](int64_t, int64_t) { return either_sign(); };
  const auto positive = [&](int64_t, int64_t) { return fraction(); };
  const auto scaled = [&](int64_t row, int64_t) { return either_sign() * scale_of(row); };
  const auto spread = [&](int64_t, int64_t) {
    return either_sign() * std::pow(1e6, either_sign());
  };
  const auto subnormal = [&](int64_t, int64_t) { return either_sign() * 1e-40; };
  const auto huge = [&](int64_t, int64_t) { return either_sign() * 1e37; };
  expect_error_within(1, trial_of(mixed, mixed));
  expect_error_within(2, trial_of(positive, positive));
  expect_error_within(2, trial_of(scaled, scaled));
  expect_error_within(2, trial_of(spread, spread));
  expect_error_within(2, trial_of(subnormal, huge));
}

TEST_P(MatmulPrecision, SplitFallsBackWhereNoScaleHoldsARow) {
  expect_error_within(1, trial_of([&](int64_t, int64_t k) { return either_sign() * scale_of(k); },
                                  [&](int64_t, int64_t k) { return either_sign() / scale_of(k); }));
}

TEST_P(MatmulPrecision, SplitPutsInfinitiesAndNansWhereFullDoes) {
  const auto mixed = [&](int64_t, int64_t k) { return k == 9 ? 0 : either_sign(); };
  const auto expect_as_full = [](const Values& result, const Values& full) {
    ASSERT_TRUE(std::ranges::any_of(full, [](Real value) { return !std::isfinite(value); }));
    expect_none(differences(result, {full}, {kFloat32, {kSide, kSide}}));
  };
  for (const Real special : {kInfinity, -kInfinity, kNan}) {
    const auto spoilt = [&](int64_t row, int64_t k) { return row == k ? special : either_sign(); };
    compare_with_full(trial_of(spoilt, mixed), expect_as_full);
    compare_with_full(trial_of(mixed, spoilt), expect_as_full);
  }
  // The products cancel, but only after float32 has overflowed.
  compare_with_full(trial_of([](int64_t, int64_t k) { return k % 2 == 0 ? 1e25 : -1e25; },
                             [](int64_t, int64_t) { return 1e25; }),
                    expect_as_full);
}

TEST_P(MatmulPrecision, Tf32RoundsOperandsToNearest) {
  // Cutting bits off would leave positive sums too small by 7e-4.
  const auto positive = [&](int64_t, int64_t) { return fraction(); };
  const PlannedTrial trial = trial_of(positive, positive, Precision::kTf32);
  compare_with_full(trial, [&](const Values& result, const Values& full) {
    EXPECT_LT(error_of(result, trial.expected().values), 1e-4);
    EXPECT_NE(result, full);
  });
}

}  // namespace
}  // namespace smemkit::test
