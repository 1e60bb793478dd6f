#include <gtest/gtest.h>

#include "check/report/report.hpp"

namespace smemkit::report {
namespace {

using diag::Cause;

const diag::Finding kError{.severity = diag::Severity::kError};
const diag::Finding kWarning{.severity = diag::Severity::kWarning};
constexpr ProgramEnd kReturnedZero{.exit_code = 0};
constexpr ProgramEnd kReturnedSeven{.exit_code = 7};

TEST(ExitCode, ErrorsComeBeforeIncompletenessWhichComesBeforeTheProgramsStatus) {
  Report report{.program = kReturnedZero, .findings = {kWarning}};
  EXPECT_EQ(exit_code(report), 0);
  report.program = kReturnedSeven;
  EXPECT_EQ(exit_code(report), 4);
  EXPECT_EQ(name(verdict(report)), "clean");
  report.incomplete = {{.cause = Cause::kUnsupportedApi}};
  EXPECT_EQ(exit_code(report), 3);
  EXPECT_EQ(name(verdict(report)), "incomplete");
  report.findings.push_back(kError);
  EXPECT_EQ(exit_code(report), 1);
  EXPECT_EQ(name(verdict(report)), "errors");
  report.interrupted_by = 2;
  EXPECT_EQ(exit_code(report), 130);
}

TEST(ExitCode, StrictFailsOnWarnings) {
  EXPECT_EQ(
      exit_code({.policy = {.strict = true}, .program = kReturnedZero, .findings = {kWarning}}), 1);
  EXPECT_EQ(exit_code({.policy = {.strict = true}, .program = kReturnedZero}), 0);
}

TEST(ExitCode, OnlyTheUsersOwnLimitsCanBeAllowed) {
  Report report{.policy = {.allow_incomplete = true},
                .program = kReturnedSeven,
                .incomplete = {{.cause = Cause::kInstructionLimit}, {.cause = Cause::kTimeLimit}}};
  EXPECT_EQ(exit_code(report), 0);
  EXPECT_EQ(verdict(report), Verdict::kIncomplete);
  for (const Cause cause :
       {Cause::kUnsupportedInstruction, Cause::kUnsupportedApi, Cause::kUnreadableModule,
        Cause::kLimit, Cause::kHostCrash, Cause::kNoLaunch, Cause::kInternalError}) {
    report.incomplete.back().cause = cause;
    EXPECT_EQ(exit_code(report), 3) << name(cause);
  }
}

TEST(Occupancy, IsTheTightestOfThreeLimits) {
  using diag::OccupancyLimit;
  const auto expect = [](const char* name, int threads, int bytes, int blocks,
                         OccupancyLimit limit) {
    const diag::Occupancy result = diag::occupancy(*diag::find_architecture(name), threads, bytes);
    EXPECT_EQ(result.blocks_per_sm, blocks) << name << " " << threads << " " << bytes;
    EXPECT_EQ(result.limit, limit) << name << " " << threads << " " << bytes;
  };
  expect("sm_90", 32, 0, 32, OccupancyLimit::kBlocks);
  expect("sm_90", 65, 0, 21, OccupancyLimit::kThreads);
  expect("sm_90", 128, 113 * 1024, 2, OccupancyLimit::kSharedMemory);
  expect("sm_90", 128, 113 * 1024 + 1, 1, OccupancyLimit::kSharedMemory);
  expect("sm_90", 128, 227 * 1024 + 1, 0, OccupancyLimit::kSharedMemory);
  expect("sm_75", 128, 0, 8, OccupancyLimit::kThreads);
  expect("sm_75", 128, 32 * 1024, 2, OccupancyLimit::kSharedMemory);
}

}  // namespace
}  // namespace smemkit::report
