#include "support/random_case_test.hpp"

namespace smemkit::test {
namespace {

constexpr int kShares = 8;
constexpr uint64_t kCasesPerOp = 160;

class RandomCalls : public RandomCaseTest {};
INSTANTIATE_TEST_SUITE_P(Cpu, RandomCalls, testing::ValuesIn(case_shares(Device::cpu(), kShares)),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Cuda, RandomCalls, testing::ValuesIn(case_shares(Device::cuda(), kShares)),
                         testing::PrintToStringParamName());

TEST_P(RandomCalls, MatchPlainLoops) {
  for_each_case(kCasesPerOp, [](const Case& test_case) {
    const Trial trial(test_case, device());
    trial.call();
    expect_none(trial.faults(trial.expected()));
  });
}

}  // namespace
}  // namespace smemkit::test
