#include <deque>

#include "support/random_case_test.hpp"

namespace smemkit::test {
namespace {

class ScratchMemory : public RandomCaseTest {};
INSTANTIATE_TEST_SUITE_P(Cpu, ScratchMemory, testing::ValuesIn(case_shares(Device::cpu(), 1)),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Cuda, ScratchMemory, testing::ValuesIn(case_shares(Device::cuda(), 1)),
                         testing::PrintToStringParamName());

SMEMKIT_SUITE_ON_BOTH_BACKENDS(CallersAllocator);

/// Gives poisoned and guarded memory with no more than the promised alignment, and keeps it until
/// its own end, since queued work may still use it.
class RecordingAllocator final : public Allocator {
 public:
  explicit RecordingAllocator(Device device, int64_t allowed_calls = INT64_MAX, int shift = 16)
      : device_(device), allowed_calls_(allowed_calls), shift_(shift) {}

  void* allocate(std::size_t bytes, Device device, CUstream_st* /*stream*/) override {
    EXPECT_EQ(device, device_);
    if (calls() == allowed_calls_) return nullptr;
    held_bytes_ += static_cast<int64_t>(bytes);
    peak_bytes_ = std::max(peak_bytes_, held_bytes_);
    return blocks_.emplace_back(ArraySpec{DType::kUInt8, {bytes}}, device, Layout{.shift = shift_})
        .view()
        .mutable_data();
  }

  void deallocate(void* /*memory*/, std::size_t bytes, Device /*device*/,
                  CUstream_st* /*stream*/) noexcept override {
    held_bytes_ -= static_cast<int64_t>(bytes);
  }

  void expect_tidy() const {
    EXPECT_EQ(held_bytes_, 0);
    for (const GuardedArray& block : blocks_) expect_none(block.stray_write());
  }

  [[nodiscard]] int64_t calls() const { return std::ssize(blocks_); }
  [[nodiscard]] int64_t peak_bytes() const { return peak_bytes_; }

 private:
  Device device_;
  int64_t allowed_calls_;
  int shift_;
  std::deque<GuardedArray> blocks_;
  int64_t held_bytes_ = 0;
  int64_t peak_bytes_ = 0;
};

int64_t scratch_limit(const Case& test_case) {
  constexpr int64_t kAlwaysAllowedBytes = 2048;
  int64_t input_bytes = 0;
  for (const Operand& input : test_case.inputs) {
    input_bytes += count_of(input.spec.shape) * static_cast<int64_t>(size_of(input.spec.dtype));
  }
  return input_bytes / 50 + test_case.extra_scratch_bytes + kAlwaysAllowedBytes;
}

void expect_error(const Trial& trial, Allocator& allocator, Error::Kind kind) {
  trial.restore();
  try {
    trial.call({nullptr, &allocator});
    ADD_FAILURE() << "it did not throw";
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), kind) << error.what();
  }
  EXPECT_TRUE(trial.out().is_unchanged()) << "out was written before the error";
}

TEST_P(ScratchMemory, StaysWithinItsLimitAndRunningOutWritesNothing) {
  for_each_case(24, [](const Case& test_case) {
    const Trial trial(test_case, device());
    RecordingAllocator allocator(device());
    trial.call({nullptr, &allocator});
    expect_none(trial.faults(trial.expected()));
    allocator.expect_tidy();
    EXPECT_LE(allocator.peak_bytes(), scratch_limit(test_case));

    for (int64_t allowed_calls = 0; allowed_calls < allocator.calls(); ++allowed_calls) {
      RecordingAllocator stingy(device(), allowed_calls);
      expect_error(trial, stingy, Error::Kind::kOutOfMemory);
      stingy.expect_tidy();
    }
  });
}

/// So many steps of so wide a stencil cannot do without a second array.
Case case_with_passes() {
  Random random(0);
  const ArraySpec spec{DType::kFloat32, {60, 200}};
  return stencil_case({spec, any_values(random, spec)},
                      {{DType::kFloat32, {11, 1}}, Values(11, 0.09)}, {.steps = 30});
}

TEST_P(CallersAllocator, IsWhereScratchComesFrom) {
  const Case test_case = case_with_passes();
  const Trial trial(test_case, device());
  RecordingAllocator allocator(device());
  trial.call({nullptr, &allocator});
  expect_none(trial.faults(trial.expected()));
  EXPECT_GE(allocator.peak_bytes(), count_of(test_case.result.shape) * sizeof(float));
}

TEST_P(CallersAllocator, MustAlignItsMemory) {
  const Case test_case = case_with_passes();
  RecordingAllocator misaligned(device(), INT64_MAX, /*shift=*/4);
  expect_error(Trial(test_case, device()), misaligned, Error::Kind::kInvalidArgument);
  misaligned.expect_tidy();
}

TEST_P(CallersAllocator, IsNotNeededAfterThePoolIsReleased) {
  const Case test_case = case_with_passes();
  expect_none(faults_of(test_case, device()));
  release_scratch(device());
  expect_none(faults_of(test_case, device()));
}

}  // namespace
}  // namespace smemkit::test
