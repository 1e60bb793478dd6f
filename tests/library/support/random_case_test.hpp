#pragma once

#include <functional>
#include <vector>

#include "support/backend_test.hpp"
#include "support/random_cases.hpp"

namespace smemkit::test {

/// One of several equal shares of an op's random cases, so that the tests can run side by side.
struct CaseShare {
  Device device;
  const CaseSource* source;
  int number;
  int count;

  friend std::ostream& operator<<(std::ostream& stream, const CaseShare& share) {
    stream << share.source->op;
    return share.count == 1 ? stream : stream << '_' << share.number;
  }
};

/// `count` shares of each op.
std::vector<CaseShare> case_shares(Device device, int count);

class RandomCaseTest : public testing::TestWithParam<CaseShare> {
 protected:
  void SetUp() override { skip_unless_usable(device()); }
  [[nodiscard]] static Device device() { return GetParam().device; }

  /// Calls `check` on this test's share of the cases below `count`, until a few have failed. A
  /// failure says what the case was and how to run it alone.
  static void for_each_case(uint64_t count, const std::function<void(const Case&)>& check);
};

}  // namespace smemkit::test
