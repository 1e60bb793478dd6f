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

/// The ops that streaming and Dask run in parts, between which the operators' states pass.
std::vector<CaseShare> shares_with_states(Device device) {
  std::vector<CaseShare> shares = case_shares(device, 1);
  std::erase_if(shares, [](const CaseShare& share) {
    const std::string_view op = share.source->op;
    return op != "scan" && op != "reduce" && op != "recurrence" && op != "ewma";
  });
  return shares;
}

class CallsInParts : public RandomCaseTest {};
INSTANTIATE_TEST_SUITE_P(Cpu, CallsInParts, testing::ValuesIn(shares_with_states(Device::cpu())),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Cuda, CallsInParts, testing::ValuesIn(shares_with_states(Device::cuda())),
                         testing::PrintToStringParamName());

TEST_P(RandomCalls, MatchPlainLoops) {
  for_each_case(kCasesPerOp, [](const Case& test_case) {
    const Trial trial(test_case, device());
    trial.call();
    expect_none(trial.faults(trial.expected()));
  });
}

TEST_P(CallsInParts, GiveTheWholeCallsResult) {
  for_each_case(48, [](const Case& whole) {
    if (whole.inputs.front().values.empty() || count_of(whole.result.shape) == 0) return;
    expect_none(faults_of(in_parts(whole), device()));
  });
}

}  // namespace
}  // namespace smemkit::test
