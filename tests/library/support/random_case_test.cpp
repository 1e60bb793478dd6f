#include "support/random_case_test.hpp"

#include <fmt/core.h>

#include <array>

#include "support/settings.hpp"

namespace smemkit::test {

std::vector<CaseShare> case_shares(Device device, int count) {
  std::vector<CaseShare> shares;
  for (const CaseSource& source : case_sources()) {
    for (int number = 0; number < count; ++number)
      shares.push_back({device, &source, number, count});
  }
  return shares;
}

void RandomCaseTest::for_each_case(uint64_t count, const std::function<void(const Case&)>& check) {
  constexpr int kMostFailures = 3;
  constexpr std::array kScaleNames{"small", "normal", "large"};
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  const CaseShare& share = GetParam();
  for (uint64_t number = share.number; number < count; number += share.count) {
    if (only_case().value_or(number) != number) continue;
    const Case test_case = share.source->numbered(number);
    SCOPED_TRACE(fmt::format(
        "SMEMKIT_TEST_SCALE={} SMEMKIT_TEST_SEED={} SMEMKIT_TEST_CASE={} --gtest_filter={}.{}\n{}",
        kScaleNames[static_cast<int>(scale())], seed(), number, test.test_suite_name(), test.name(),
        describe(test_case)));
    try {
      check(test_case);
    } catch (const std::exception& error) {
      ADD_FAILURE() << "it threw: " << error.what();
    }
    if (test.result()->total_part_count() >= kMostFailures) return;
  }
}

}  // namespace smemkit::test
