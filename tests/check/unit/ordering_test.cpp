// Every combination of orders and scopes by which one thread can hand a word to another.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "check/analysis/race/clock.hpp"
#include "run_ptx.hpp"

namespace smemkit::test {
namespace {

// The index of a scope is also the distance that it covers.
constexpr std::array kScopeNames = {"cta", "cluster", "gpu", "sys"};

// Thread 0 of block 0 writes and then runs `send`. Thread 32 of the same block, of the other block
// of its cluster, or of another cluster, runs `receive` and then reads.
bool hand_over_races(uint32_t distance, const std::string& send, const std::string& receive,
                     const std::string& setup = "", const std::string& data = "[out]") {
  const Ran ran =
      run_ptx(fmt::format("{3} mad.lo.u32 r0, b, 64, t; setp.ne.u32 p0, r0, 0; @p0 bra receiver;"
                          "st.u32 {4}, 7; {1} receiver: setp.ne.u32 p0, r0, {0}; @p0 bra done;"
                          "{2} ld.u32 r2, {4}; st.global.u32 [out+4], r2;"
                          "done: barrier.cluster.arrive; barrier.cluster.wait;",
                          64 * distance + 32, send, receive, setup, data),
              64, 4, {.cluster_blocks = 2});
  EXPECT_FALSE(ran.stop) << send << receive;
  EXPECT_EQ(ran.out[1], 7U);
  return ran.kinds().contains("race");
}

std::string poll_flag(const std::string& semantics) {
  return "again: ld." + semantics + ".u32 r1, [out+64]; setp.eq.u32 p1, r1, 0; @p1 bra again;";
}

TEST(Ordering, AReleaseAndAnAcquireMustBothCoverTheOtherThread) {
  for (uint32_t distance = 0; distance < 3; ++distance)
    for (uint32_t release = 0; release < kScopeNames.size(); ++release)
      for (uint32_t acquire = 0; acquire < kScopeNames.size(); ++acquire)
        EXPECT_EQ(hand_over_races(
                      distance, fmt::format("st.release.{}.u32 [out+64], 1;", kScopeNames[release]),
                      poll_flag(fmt::format("acquire.{}", kScopeNames[acquire]))),
                  std::min(release, acquire) < distance)
            << distance << " " << release << " " << acquire;
}

TEST(Ordering, FencesNeedTheRightDirectionAndScope) {
  struct Fence {
    std::string text;
    int releases, acquires;  // the distance that it covers, or -1
  };
  std::vector<Fence> fences = {{"", -1, -1},
                               {"membar.gl;", 2, 2},
                               {"fence.proxy.async;", -1, -1},
                               {"fence.mbarrier_init.release.cluster;", -1, -1},
                               {"fence.release.sync_restrict::shared::cta.cluster;", -1, -1},
                               {"fence.acquire.sync_restrict::shared::cluster.cluster;", -1, -1}};
  for (int scope = 0; scope < 3; ++scope) {
    fences.push_back({fmt::format("fence.sc.{};", kScopeNames[scope]), scope, scope});
    fences.push_back({fmt::format("fence.release.{};", kScopeNames[scope]), scope, -1});
    fences.push_back({fmt::format("fence.acquire.{};", kScopeNames[scope]), -1, scope});
  }
  for (int distance = 0; distance < 3; ++distance)
    for (const Fence& before : fences)
      for (const Fence& after : fences)
        EXPECT_EQ(hand_over_races(distance, before.text + "st.relaxed.gpu.u32 [out+64], 1;",
                                  poll_flag("relaxed.gpu") + after.text),
                  std::min(before.releases, after.acquires) < distance)
            << distance << " " << before.text << " " << after.text;
}

TEST(Ordering, AnMbarrierOrdersByItsSemanticsOrByFences) {
  struct Side {
    const char *fence, *semantics;
    int covers;
  };
  const Side arrivals[] = {
      {"", "", 0},
      {"", ".release.cluster", 1},
      {"", ".relaxed.cluster", -1},
      {"fence.acq_rel.cta;", ".relaxed.cluster", 0},
      {"fence.acq_rel.cluster;", ".relaxed.cluster", 1},
      {"fence.release.sync_restrict::shared::cta.cluster;", ".relaxed.cluster", 1}};
  const Side waits[] = {
      {"", "", 0},
      {"", ".acquire.cluster", 1},
      {"", ".relaxed.cluster", -1},
      {"fence.acq_rel.cta;", ".relaxed.cluster", 0},
      {"fence.release.cluster;", ".relaxed.cluster", -1},
      {"fence.acquire.sync_restrict::shared::cluster.cluster;", ".relaxed.cluster", 1}};
  for (int distance = 0; distance < 2; ++distance) {
    // The word is in the sender's block, and the mbarrier in the receiver's.
    const std::string setup = fmt::format(
        "setp.eq.u32 p0, t, 0; @p0 mbarrier.init.shared.b64 [tile+8], 1;"
        "mov.u32 r3, tile; mapa.shared::cluster.u32 r3, r3, {};"
        "mov.u64 w0, tile; cvta.shared.u64 w0, w0; mapa.u64 w0, w0, 0;"
        "barrier.cluster.arrive; barrier.cluster.wait;",
        distance);
    for (const Side& arrival : arrivals)
      for (const Side& wait : waits)
        EXPECT_EQ(hand_over_races(distance,
                                  fmt::format("{} mbarrier.arrive{}.shared::cluster.b64 _, [r3+8];",
                                              arrival.fence, arrival.semantics),
                                  fmt::format("again: mbarrier.try_wait.parity{}.shared.b64 p1, "
                                              "[tile+8], 0; @!p1 bra again; {}",
                                              wait.semantics, wait.fence),
                                  setup, "[w0]"),
                  std::min(arrival.covers, wait.covers) < distance)
            << distance << " " << arrival.fence << arrival.semantics << " " << wait.semantics
            << wait.fence;
  }
}

TEST(Ordering, AtomicsExcludeEachOtherOnlyWithinTheirScope) {
  for (uint32_t scope = 0; scope < kScopeNames.size(); ++scope)
    for (uint32_t distance = 0; distance < 3; ++distance)
      EXPECT_EQ(run_ptx(fmt::format("setp.le.u32 p0, b, {}; @p0 red.{}.global.add.u32 [out], 1;",
                                    distance, kScopeNames[scope]),
                        64, 4, {.cluster_blocks = 2})
                    .kinds()
                    .contains("race"),
                scope < distance);
}

TEST(Ordering, AReadOnlyLoadMayComeBeforeAWriteButNotAfter) {
  const std::string load = "ld.global.nc.u32 r0, [own];", store = "st.global.u32 [own], t;",
                    use = "st.global.u32 [own+512], r0;";
  EXPECT_TRUE(run_ptx(load + store + use).findings.empty());
  EXPECT_EQ(run_ptx(store + load + use).kinds(), std::set<std::string>{"race"});
}

// Every thread reads the word that thread 0 writes, and `ending` keeps the value in some.
TEST(DroppedReads, AreAWarningOnlyIfNoRacingLaneUsesTheValue) {
  for (const char* const ending :
       {"@p1 st.global.u32 [own+4], r0;",
        "mul.lo.u32 r0, r0, r0; selp.b32 r1, r0, 0, p1; st.global.u32 [own+4], r1;",
        "selp.b32 r1, -1, 0, p1; and.b32 r1, r1, r0; st.shared.u32 [slot], r1;",
        "@!p1 exit; setp.eq.u32 p2, r0, 9; @p2 trap;",
        "@!p1 mov.u32 r0, 0; shfl.sync.bfly.b32 r1, r0, 1, 31, -1; st.global.u32 [own+4], r1;"}) {
    const auto run = [&](uint32_t keeper) {
      return run_ptx(fmt::format("ld.global.u32 r0, [out]; setp.eq.u32 p0, t, 0;"
                                 "@p0 st.global.u32 [out], 1; setp.eq.u32 p1, t, {}; {}",
                                 keeper, ending),
                     256);
    };
    EXPECT_TRUE(run(0).kinds().empty()) << ending;
    EXPECT_TRUE(run(0).kinds(diag::Severity::kWarning).contains("race")) << ending;
    EXPECT_EQ(run(0).out[0], 1U);
    for (const uint32_t keeper : {1, 130, 255})
      EXPECT_EQ(run(keeper).kinds(), std::set<std::string>{"race"}) << ending << keeper;
  }
}

// The order in which the warps draw tickets.
std::vector<uint32_t> tickets(std::optional<uint64_t> schedule) {
  Ran ran = run_ptx(
      "and.b32 r0, t, 31; setp.ne.u32 p0, r0, 0; @p0 exit; shr.u32 r0, t, 5;"
      "mad.lo.u32 r0, b, 4, r0; atom.global.add.u32 r1, [out+4092], 1;"
      "mad.wide.u32 w0, r1, 4, out; st.global.u32 [w0], r0;",
      128, 100, {.schedule = schedule});
  ran.out.resize(400);
  return ran.out;
}

TEST(Schedule, RunsEveryWarpOnceInAnOrderThatTheSeedDecides) {
  std::vector<uint32_t> in_order(400);
  std::iota(in_order.begin(), in_order.end(), 0);
  EXPECT_EQ(tickets(std::nullopt), in_order);
  std::set<uint32_t> first_blocks, first_warps;
  for (uint64_t seed = 0; seed < 12; ++seed) {
    const std::vector<uint32_t> order = tickets(seed);
    EXPECT_TRUE(std::ranges::is_permutation(order, in_order));
    EXPECT_EQ(order, tickets(seed));
    first_blocks.insert(order[0] / 4);
    first_warps.insert(order[0] % 4);
  }
  EXPECT_GT(first_blocks.size(), 6U);
  EXPECT_GT(first_warps.size(), 2U);
}

// More blocks than the device holds at once, each of which waits for the one before.
TEST(Schedule, LetsAChainOfBlocksMakeProgress) {
  const Ran ran = run_ptx(
      "setp.ne.u32 p0, t, 0; @p0 exit;"
      "again: ld.acquire.gpu.global.u32 r0, [out]; setp.ne.u32 p0, r0, b; @p0 bra again;"
      "red.release.gpu.global.add.u32 [out], 1;",
      1024, 300, {.schedule = 5});
  EXPECT_TRUE(!ran.stop && ran.findings.empty());
  EXPECT_EQ(ran.out[0], 300U);
}

// Each block arrives at a counter and waits for all, twice, with a sequentially consistent atomic
// in every thread between.
uint64_t clock_steps(uint32_t blocks) {
  const uint64_t before = analysis::Clock::steps();
  const auto meet = [&](uint32_t round) {
    return fmt::format(
        "bar.sync 0; @p0 bra met{0}; red.release.gpu.global.add.u32 [out], 1;"
        "poll{0}: ld.acquire.gpu.global.u32 r0, [out]; setp.lt.u32 p1, r0, {1}; @p1 bra poll{0};"
        "met{0}: bar.sync 0;",
        round, round * blocks);
  };
  const Ran ran =
      run_ptx("setp.ne.u32 p0, t, 0;" + meet(1) +
                  "fence.sc.gpu; atom.acquire.gpu.global.add.u32 r1, [out+64], 1;" + meet(2),
              64, blocks);
  EXPECT_TRUE(!ran.stop && ran.findings.empty());
  return analysis::Clock::steps() - before;
}

TEST(Clock, TakesNearlyLinearWorkAtGridWideBarriers) {
  EXPECT_LT(clock_steps(1024), 2 * 16 * clock_steps(64));
}

// As in CuPy's scans: each lane reads its word, and later writes its neighbour's.
TEST(Ordering, AReadThatAShuffleTakesComesBeforeTheWarpsLaterWrites) {
  const auto races = [](const std::string& between, uint32_t threads = 32) {
    return run_ptx(
               "st.shared.u32 [slot], t; bar.sync 0; ld.shared.u32 r0, [slot]; add.u32 r0, r0, 1;" +
                   between + "st.shared.u32 [slot+4], r0;",
               threads)
        .kinds()
        .contains("race");
  };
  const std::string shuffle = "shfl.sync.up.b32 r0, r0, 1, 0, -1;";
  EXPECT_FALSE(races(shuffle));
  EXPECT_TRUE(races(shuffle, 64));
  EXPECT_TRUE(races("shfl.sync.up.b32 r1, t, 1, 0, -1; add.u32 r0, r0, r1;"));
  EXPECT_TRUE(races("setp.eq.u32 p0, b, 0; @p0 bra on;" + shuffle + "on:"));
  EXPECT_TRUE(races(shuffle + "ld.shared.u32 r0, [slot];"));
}

// Triton adds to each half of a word by a loop of its own.
TEST(Ordering, TheReadThatStartsASwapLoopMayMeetAnyAtomic) {
  const auto loop = [](const std::string& word) {
    return "{ ld.global.u32 r0, [out]; again: add.u32 r1, r0, 1; atom.global.cas.b32 r2, " + word +
           ", r0, r1; setp.ne.u32 p0, r2, r0; mov.b32 r0, r2; @p0 bra again; }";
  };
  for (const std::string& first : {loop("[out]"), std::string("red.global.add.u32 [out], 1;")}) {
    const Ran ran = run_ptx(first + loop("[out]"), 1, 2);
    EXPECT_TRUE(ran.kinds().empty()) << first;
    EXPECT_EQ(ran.out[0], 4U);
  }
  EXPECT_TRUE(
      run_ptx("red.global.add.u32 [out], 1;" + loop("[out+4]"), 1, 2).kinds().contains("race"));
}

TEST(Ordering, TheDeviceRuntimesGridSyncOrdersBlocks) {
  const auto run = [](const std::string& call, bool is_cooperative) {
    return run_ptx(
        ".param .b64 handle; .param .b32 number; st.param.b32 [number], 1;"
        "call (handle), cudaCGGetIntrinsicHandle, (number);"
        "mad.wide.u32 w0, b, 256, own; add.u32 r0, b, 1; st.global.u32 [w0], r0;" +
            call + "rem.u32 r0, r0, 3; mad.wide.u32 w1, r0, 256, own; ld.global.u32 r0, [w1];" +
            call + "st.global.u32 [w0], r0;",
        64, 3,
        {.functions =
             ".extern .func (.param .b64 h) cudaCGGetIntrinsicHandle(.param .b32 s);"
             ".extern .func (.param .b32 r) cudaCGSynchronize(.param .b64 h, .param .b32 f);",
         .is_cooperative = is_cooperative});
  };
  const std::string sync = "call (number), cudaCGSynchronize, (handle, number);";
  const Ran ran = run(sync, true);
  EXPECT_TRUE(ran.findings.empty());
  EXPECT_EQ((std::array{ran.out[5], ran.out[69], ran.out[133]}), (std::array{2U, 3U, 1U}));
  EXPECT_EQ(run("", true).kinds(), std::set<std::string>{"race"});
  EXPECT_EQ(run(sync, false).kinds(), std::set<std::string>{"trap"});
}

}  // namespace
}  // namespace smemkit::test
