#include "check/diag/findings_file.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <iterator>
#include <random>

#include "check/driver/scratch_folder.hpp"

namespace smemkit::diag {
namespace {

Finding race(uint32_t first_line, uint32_t second_line, Severity severity = Severity::kError) {
  return {.severity = severity,
          .kernel = "flip",
          .variable = "tile",
          .count = 10,
          .message = std::string(name(severity)),
          .locations = {{{"t.cu", first_line, 3}, "read"}, {{"t.cu", second_line, 3}, "written"}}};
}

class FindingsFile : public testing::Test {
 protected:
  void launch(const std::vector<Finding>& findings) {
    writer_.begin_launch("flip", 4);
    for (const Finding& finding : findings) writer_.write(finding);
    writer_.end_launch({.kernel = "flip", .lines = {{"t.cu", 8, {.shared_load = {1, 32, 4, 3}}}}});
  }

  std::string bytes() const {
    std::ifstream file(path_, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  driver::ScratchFolder scratch_;
  std::string path_ = scratch_.path() / "findings";
  FindingsWriter writer_{path_};
};

TEST_F(FindingsFile, OneSiteMergesAcrossLaunchesAndKeepsItsWorstWitness) {
  launch({race(8, 9, Severity::kWarning)});
  launch({race(9, 8), race(8, 12)});
  launch({race(8, 9, Severity::kWarning), race(8, 9, Severity::kWarning)});

  const diag::Run run = read_findings_file(path_);
  ASSERT_EQ(run.findings.all().size(), 2);
  const Finding& merged = run.findings.all()[0];
  EXPECT_EQ(merged.message, "error");
  EXPECT_EQ(merged.count, 40);
  EXPECT_EQ(merged.launch, 1);
  EXPECT_EQ(merged.launch_count, 3);
  ASSERT_EQ(run.launches.size(), 3);
  EXPECT_EQ(run.launches[2].lines.at(0).counters.shared_load, (SharedCounters{1, 32, 4, 3}));
  EXPECT_TRUE(run.incomplete.empty());
}

TEST_F(FindingsFile, AnUnfinishedLaunchKeepsItsFindingsAndProgress) {
  FindingsReader reader(path_);
  writer_.begin_launch("flip", 4);
  reader.poll();
  writer_.progress(3, 1000);
  writer_.write(race(8, 9));

  const diag::Run run = std::move(reader).finish();
  EXPECT_EQ(run.findings.all().size(), 1);
  EXPECT_EQ(run.running.value_or(Progress{}).kernel, "flip");
  EXPECT_EQ(run.running.value_or(Progress{}).blocks_done, 3);
}

TEST_F(FindingsFile, ARepeatedReasonIsKeptOnce) {
  for (const char* message : {"tex", "tex", "suld"}) writer_.write(Incomplete{.message = message});
  EXPECT_EQ(read_findings_file(path_).incomplete.size(), 2);
}

TEST_F(FindingsFile, ACutAnywhereInALaunchIsNoticedAndSparesEarlierLaunches) {
  launch({race(8, 9)});
  const size_t first_launch = bytes().size();
  launch({race(20, 21)});
  const std::string whole = bytes();

  for (size_t size = first_launch + 1; size < whole.size(); ++size) {
    std::ofstream(path_, std::ios::binary) << whole.substr(0, size);
    const diag::Run run = read_findings_file(path_);
    ASSERT_EQ(run.launches.size(), 1) << size;
    EXPECT_FALSE(run.findings.empty()) << size;
    EXPECT_TRUE(run.running || !run.incomplete.empty()) << size;
  }
}

TEST_F(FindingsFile, NoiseAfterALaunchIsReportedAsDamage) {
  launch({race(8, 9)});
  const std::string whole = bytes();
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::string noise(1 + random() % 200, '\0');
    for (char& byte : noise) byte = static_cast<char>(random() % 4 == 0 ? random() : 0);
    std::ofstream(path_, std::ios::binary) << whole << noise;
    const diag::Run run = read_findings_file(path_);
    ASSERT_EQ(run.launches.size(), 1);
    EXPECT_FALSE(run.incomplete.empty()) << round;
  }
}

}  // namespace
}  // namespace smemkit::diag
