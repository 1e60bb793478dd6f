#include "check/report/text.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <fstream>
#include <random>

#include "check/driver/scratch_folder.hpp"
#include "check/report/diagnostic.hpp"
#include "check/report/trace_story.hpp"

namespace smemkit::report {
namespace {

namespace fs = std::filesystem;
using diag::TraceAction;

constexpr std::string_view kSource =
    "__global__ void flip() {\n"
    "  tile[y][x] = in[i];  // load\n"
    "\tout[i] = tile[x][y];\n"
    "}\n";

constexpr std::string_view kRaceText = R"(error[race]: unordered write and read of `tile`
 --> t.cu:3:2
  |
2 |   tile[y][x] = in[i];  // load
  |   ------------------- written by thread 1
3 |     out[i] = tile[x][y];
  |     ^^^^^^^^^^^^^^^^^^^^ read by thread 32
  |
  = note: no barrier between
  = help: add one
)";

class Text : public testing::Test {
 protected:
  Text() {
    fs::current_path(scratch_.path());
    save(kSource);
  }
  ~Text() override { fs::current_path(previous_folder_); }

  static void save(std::string_view bytes) { std::ofstream("t.cu", std::ios::binary) << bytes; }

  template <class Item>
  static std::string show(const Item& item, Palette palette = {}) {
    SourceFiles sources;
    return render(item, sources, palette);
  }

  fs::path previous_folder_ = fs::current_path();
  driver::ScratchFolder scratch_;
  diag::Finding race_{
      .message = "unordered write and read of `tile`",
      .locations = {{{"t.cu", 3, 2}, "read by thread 32"}, {{"t.cu", 2, 3}, "written by thread 1"}},
      .notes = {"no barrier between"},
      .help = {"add one"}};
};

TEST_F(Text, ShowsBothLinesInSourceOrder) { EXPECT_EQ(show(race_), kRaceText); }

TEST_F(Text, IsTheSameHoweverTheSourceWasSaved) {
  std::string crlf = "\xEF\xBB\xBF", cr, utf16 = "\xFF\xFE";
  for (const char c : kSource) {
    crlf += c == '\n' ? "\r\n" : std::string(1, c);
    cr += c == '\n' ? '\r' : c;
    utf16 += {c, '\0'};
  }
  for (const std::string& bytes : {crlf, cr, utf16}) {
    save(bytes);
    EXPECT_EQ(show(race_), kRaceText);
  }
}

TEST_F(Text, KeepsTheLabelsWhenTheSourceIsGoneOrUnknown) {
  race_.locations[0].where = {"gone.cuh", 120};
  race_.locations[1].where = {};
  EXPECT_EQ(show(race_), R"(error[race]: unordered write and read of `tile`
   --> gone.cuh:120
    |
120 | (source not available)
    | ^^^^^^^^^^^^^^^^^^^^^^ read by thread 32
    |
    = note: written by thread 1 (at an unknown line)
    = note: no barrier between
    = help: add one
    = help: build with `-g -lineinfo` to see the source lines
)");
}

TEST_F(Text, OnlyThePaletteMayColour) {
  save("\n  a \033[31m b\n  c\n");
  EXPECT_EQ(show(race_).find('\033'), std::string::npos);
  EXPECT_TRUE(show(race_, {.colour = true}).starts_with("\033[1;31merror[race]\033[0m"));
}

TEST(Printable, KeepsAccentsAndIsStableOnAnyBytes) {
  EXPECT_EQ(printable("caf\xC3\xA9 caf\xE9"), "caf\xC3\xA9 caf\xEF\xBF\xBD");
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string bytes(random() % 20, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    const std::string text = printable(bytes);
    EXPECT_EQ(printable(text), text);
    // A wide character that would straddle the end goes whole.
    EXPECT_LE(width(shorten(text, 8)), 8U);
    EXPECT_GE(width(shorten(text, 8)), std::min<size_t>(width(text), 7));
  }
}

TEST(Width, CountsColumns) {
  EXPECT_EQ(width("e\u0301 \u5171\u4EAB"), 6U);
  EXPECT_EQ(shorten("\u5171\u4EAB\u5185\u5B58", 6), "\u5171...");
}

diag::TraceEvent access(TraceAction action, uint32_t line, const char* variable, int index,
                        float value, int value_register) {
  return {.action = action,
          .thread = 5,
          .where = {"t.cu", line},
          .variable = variable,
          .offset_bytes = index * 4,
          .size_bytes = 4,
          .type = diag::ValueType::kFloat,
          .bits = std::bit_cast<uint32_t>(value),
          .value_register = value_register};
}

TEST_F(Text, TraceTellsACopyOnlyWhenTheLoadedRegisterIsStored) {
  const diag::Trace trace{.kernel = "flip",
                          .block_size = {4, 2, 1},
                          .events = {access(TraceAction::kGlobalLoad, 2, "in", 5, 1.5, 7),
                                     access(TraceAction::kGlobalLoad, 2, "in", 6, 0, 8),
                                     access(TraceAction::kSharedStore, 2, "tile", 0, 0, 9),
                                     access(TraceAction::kSharedStore, 2, "tile", 1, 1.5, 7),
                                     {.where = {"t.cu", 4}, .thread_count = 8},
                                     access(TraceAction::kSharedLoad, 3, "tile", 1, 1.5, 10)}};
  EXPECT_EQ(show(trace), R"(trace: block (0,0,0) of kernel `flip`, 8 threads, launch 1
  t.cu:2  tile[y][x] = in[i];  // load
    thread (1,1,0) reads global in[6] = 0
    thread (1,1,0) writes shared tile[0] = 0
    thread (1,1,0) copies global in[5] = 1.5 into shared tile[1]
  t.cu:4  }
    barrier: 8 threads arrive here before any goes on
  t.cu:3  out[i] = tile[x][y];
    thread (1,1,0) reads shared tile[1] = 1.5
)");
}

TEST_F(Text, LongTracesAreCutAndEveryStepIsAccountedFor) {
  diag::Trace trace{.omitted_events = 1000};
  trace.events.assign(kMaxStepsPerLine + 5, access(TraceAction::kSharedLoad, 3, "tile", 0, 0, 1));
  trace.events.resize(trace.events.size() + kMaxStorySteps);  // barriers
  const std::string story = show(trace);
  EXPECT_NE(story.find("... and 5 more steps at t.cu:3"), std::string::npos);
  EXPECT_NE(story.find("cut here, 1032 steps before its end"), std::string::npos);
}

TEST_F(Text, FindingsPastTheLimitAreCounted) {
  const std::string text = to_text({.findings = std::vector(kMaxShownFindings + 3, race_)}, {});
  EXPECT_EQ(text.find("... and 3 more findings"), kMaxShownFindings * (kRaceText.size() + 1));
  EXPECT_TRUE(text.ends_with("smemkit: 103 errors in 0 launches\n"));
}

TEST_F(Text, SummarySumsLaunchesAndTheLastLineNeverHidesAGap) {
  const diag::Launch launch{.kernel = "flip",
                            .grid = {4, 4, 1},
                            .block = {256, 1, 1},
                            .static_shared_bytes = 1024,
                            .dynamic_shared_bytes = 64512,
                            .counters = {.global_load = {1, 32, 4}, .shared_load = {3, 80, 7, 4}}};
  const Report report{.architecture = *diag::find_architecture("sm_90"),
                      .program = {.exit_code = 7},
                      .incomplete = {{.cause = diag::Cause::kLimit, .message = "too deep"}},
                      .launches = {launch, launch}};
  EXPECT_EQ(to_text(report, {}), R"(incomplete[limit]: too deep

kernel `flip`: 2 launches, grid 4x4, block 256
  global loads   64 elements in 2 requests, 8 sectors
  global stores  none
  shared loads   160 elements in 6 requests, 14 wavefronts, 8 conflicts
  shared stores  none
  reuse          2.50 shared loads per global load
  shared memory  65536 bytes per block (64512 dynamic); up to 3 blocks per sm_90 SM, limited by shared memory

smemkit: no errors in 2 launches, but the check is incomplete; the program returned 7
)");
}

}  // namespace
}  // namespace smemkit::report
