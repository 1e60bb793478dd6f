#pragma once

#include <gtest/gtest.h>

#include <ostream>
#include <source_location>
#include <string>

#include "smemkit/device.hpp"

namespace smemkit {

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest looks for this name.
inline void PrintTo(Device device, std::ostream* stream) { *stream << to_string(device); }

}  // namespace smemkit

namespace smemkit::test {

/// Marks the current test as skipped if `device` is a GPU that cannot be used.
inline void skip_unless_usable(Device device) {
  const std::string reason = device.is_cuda() ? why_gpu_unusable(device.index) : "";
  if (!reason.empty()) GTEST_SKIP() << "needs a GPU: " << reason;
}

/// Fails the current test with `faults`, unless it is empty.
inline void expect_none(const std::string& faults,
                        std::source_location caller = std::source_location::current()) {
  if (!faults.empty()) ADD_FAILURE_AT(caller.file_name(), caller.line()) << faults;
}

class BackendTest : public testing::TestWithParam<Device> {
 protected:
  void SetUp() override { skip_unless_usable(device()); }
  [[nodiscard]] static Device device() { return GetParam(); }
};

}  // namespace smemkit::test

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
/// Declares a suite whose tests run as Cpu/Suite.* and as Cuda/Suite.*.
#define SMEMKIT_SUITE_ON_BOTH_BACKENDS(Suite)                           \
  class Suite : public BackendTest {};                                  \
  INSTANTIATE_TEST_SUITE_P(Cpu, Suite, testing::Values(Device::cpu())); \
  INSTANTIATE_TEST_SUITE_P(Cuda, Suite, testing::Values(Device::cuda()))
// NOLINTEND(bugprone-macro-parentheses)
