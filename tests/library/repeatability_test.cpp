#include <omp.h>

#include "support/random_case_test.hpp"

namespace smemkit::test {
namespace {

class Repeatability : public RandomCaseTest {};
INSTANTIATE_TEST_SUITE_P(Cpu, Repeatability, testing::ValuesIn(case_shares(Device::cpu(), 1)),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Cuda, Repeatability, testing::ValuesIn(case_shares(Device::cuda(), 1)),
                         testing::PrintToStringParamName());

Bytes result_of(const Trial& trial) {
  trial.restore();
  trial.call();
  return trial.out().allocation();
}

TEST_P(Repeatability, SameBitsTwiceAndOnAnyNumberOfThreads) {
  const int usual_threads = omp_get_max_threads();
  for_each_case(24, [&](const Case& test_case) {
    const Trial trial(test_case, device());
    const Bytes first = result_of(trial);
    EXPECT_TRUE(result_of(trial) == first);
    // How a BLAS uses threads is its own affair.
    if (device().is_cuda() || GetParam().source->op == "matmul") return;
    for (const int threads : {1, 5}) {
      omp_set_num_threads(threads);
      EXPECT_TRUE(result_of(trial) == first) << "on " << threads << " threads";
    }
    omp_set_num_threads(usual_threads);
  });
}

}  // namespace
}  // namespace smemkit::test
