#include <omp.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/backend_test.hpp"
#include "support/op_case.hpp"
#include "support/random.hpp"

// Paths of the CPU backend that only particular shapes reach.
namespace smemkit::test {
namespace {

using enum DType;

Operand integers(const ArraySpec& spec, const Layout& layout = {}) {
  Random random(count_of(spec.shape));
  return {spec, small_integers(random, spec, 1), layout};
}

void expect_exact(Case test_case) {
  test_case.exact = true;
  expect_none(faults_of(test_case, Device::cpu()));
}

TEST(CpuMatmul, PacksMatricesInSeveralBlocksAlongEachAxis) {
  expect_exact(matmul_case(integers({kFloat16, {259, 263}}), integers({kFloat16, {263, 261}})));
  expect_exact(matmul_case(integers({kBFloat16, {70'001}}), integers({kBFloat16, {70'001}})));
  expect_exact(matmul_case(integers({kFloat64, {300, 301}}, {.strides = {-301, -1}}),
                           integers({kFloat64, {301}})));
}

TEST(CpuMatmul, TakesStridesPastTheIntOfABlas) {
  constexpr int64_t kPitch = (int64_t{1} << 31) + 16;
  constexpr int kDepth = 1000;
  constexpr std::size_t kBytes = (kPitch + kDepth) * sizeof(float);
  void* memory = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) GTEST_SKIP() << "needs 8 GB of address space";
  auto* rows = static_cast<float*>(memory);
  std::fill_n(rows, kDepth, 1.0F);
  std::fill_n(rows + kPitch, kDepth, 2.0F);
  const View a(rows, {2, kDepth}, Device::cpu(), {kPitch, 1});
  const GuardedArray out({kFloat32, {2, 2}}, Device::cpu());
  matmul(a, a.transposed(), out);
  EXPECT_EQ(out.values(), (Values{1000, 2000, 2000, 4000}));
  munmap(memory, kBytes);
}

TEST(CpuThreads, LongLinesGiveTheSameBitsInOnePassAndInTwo) {
  const int usual_threads = omp_get_max_threads();
  Random random(0);
  for (const Dims& shape : {Dims{400'001}, Dims{40'001, 11}, Dims{100'003, 3}}) {
    const ArraySpec spec{kFloat64, shape};
    const Operand in{spec, any_values(random, spec)};
    for (const Case& test_case : {scan_case(in, {.axis = 0}), reduce_case(in, {.axes = {0}}),
                                  moving_average_case(in, {{9001}, {0}})}) {
      const Trial trial(test_case, Device::cpu());
      omp_set_num_threads(1);
      trial.call();
      const Bytes alone = trial.out().allocation();
      trial.restore();
      omp_set_num_threads(4);
      trial.call();
      EXPECT_TRUE(trial.out().allocation() == alone) << describe(test_case);
    }
  }
  omp_set_num_threads(usual_threads);
}

TEST(CpuThreads, AForkedChildCanStillCall) {
  const int usual_threads = omp_get_max_threads();
  omp_set_num_threads(2);
  const Case test_case = scan_case(integers({kFloat32, {300'000}}));
  expect_none(faults_of(test_case, Device::cpu()));
  const auto call_in_child = [&] {
    alarm(60);  // Turns a hang into a failure.
    _exit(faults_of(test_case, Device::cpu()).empty() ? 0 : 1);
  };
  EXPECT_EXIT(call_in_child(), testing::ExitedWithCode(0), "");
  omp_set_num_threads(usual_threads);
}

}  // namespace
}  // namespace smemkit::test
