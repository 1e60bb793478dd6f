#include <gtest/gtest.h>

#include <string>

#include "check/driver/progress_display.hpp"

namespace smemkit::test {
namespace {

// What is printed in five seconds of a launch that finishes ten blocks in each.
std::string progress_of(uint64_t blocks) {
  testing::internal::CaptureStderr();
  driver::ProgressDisplay display;
  diag::Run run;
  run.running.emplace().kernel = "blur";
  run.running->blocks = blocks;
  for (int second = 1; second <= 5; ++second) {
    run.running->blocks_done += 10;
    display.update(run, driver::Seconds(second));
  }
  return testing::internal::GetCapturedStderr();
}

TEST(Progress, ALongRunGetsOneEstimateAndTheOptionsThatShortenIt) {
  const std::string text = progress_of(6030);
  EXPECT_NE(text.find("about 10 min left in this launch"), std::string::npos) << text;
  EXPECT_NE(text.find("--sample-blocks N"), std::string::npos) << text;
  EXPECT_EQ(text.find("a long run"), text.rfind("a long run")) << text;
}

TEST(Progress, AShortRunGetsNothing) { EXPECT_EQ(progress_of(100), ""); }

}  // namespace
}  // namespace smemkit::test
