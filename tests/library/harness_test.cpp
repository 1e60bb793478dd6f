#include <gtest/gtest.h>

#include "support/op_case.hpp"
#include "support/random.hpp"

// The checks that the other tests rely on must be able to fail.
namespace smemkit::test {
namespace {

const ArraySpec kSpec{DType::kFloat32, {150, 150}};

Operand random_operand(const ArraySpec& spec) {
  Random random(0);
  return {spec, any_values(random, spec)};
}

/// The faults found when `spoil` runs after the op, on the first input and the output.
std::string faults_after(Case test_case, const std::function<void(float*, float*)>& spoil) {
  test_case.call = [&, call = test_case.call](const std::vector<View>& inputs, const View& out,
                                              Stream stream) {
    call(inputs, out, stream);
    spoil(static_cast<float*>(const_cast<void*>(inputs[0].data())),
          static_cast<float*>(out.mutable_data()));
  };
  return faults_of(test_case, Device::cpu());
}

TEST(CpuHarness, NoticesOneResultThatIsSlightlyOff) {
  const Operand in = random_operand(kSpec);
  for (const Case& test_case :
       {add_case(in, in), transpose_case(in), scan_case(in), reduce_case(in, {.axes = {0}}),
        matmul_case(in, in), moving_average_case(in, {{31, 31}}), recurrence_case(in, in),
        ewma_case(in, {.span = 20}), scan_case(in, {.op = ScanOp::kLogSumExp}),
        reduce_case(in, {{0}, ReduceOp::kStd}),
        stencil_case(in, random_operand({DType::kFloat32, {3, 3}}), {.steps = 2})}) {
    const std::string faults =
        faults_after(test_case, [](float*, float* out) { out[149] += 1e-3F; });
    EXPECT_NE(faults.find("element 149 at"), std::string::npos) << test_case.call_text;
  }
}

TEST(CpuHarness, RefusesACaseThatZerosWouldPass) {
  // These weights cancel, so the values fade at each step, though the bound on their errors cannot.
  const Operand weights{{DType::kFloat32, {3}}, {0.375, 0.25, -0.375}};
  const Operand ones{{DType::kFloat32, {50}}, Values(50, 1)};
  const auto faults = [&](int64_t steps) {
    return faults_of(stencil_case(ones, weights, {.steps = steps}), Device::cpu());
  };
  EXPECT_EQ(faults(3), "");
  EXPECT_NE(faults(20).find("larger than 50 of its 50 answers"), std::string::npos);
}

TEST(CpuHarness, NoticesWritesOutsideTheOutput) {
  Case test_case = scan_case(random_operand(kSpec));
  test_case.out_layout.strides = {151, 1};
  for (const int offset : {-1, 150, 151 * 150}) {
    const std::string faults =
        faults_after(test_case, [&](float*, float* out) { out[offset] = 0; });
    EXPECT_NE(faults.find("outside the view"), std::string::npos) << offset;
  }
  const std::string faults = faults_after(test_case, [](float* in, float*) { in[7] = 2; });
  EXPECT_NE(faults.find("input 0 was written to"), std::string::npos);
}

}  // namespace
}  // namespace smemkit::test
