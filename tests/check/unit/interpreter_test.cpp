#include <gtest/gtest.h>

#include "run_ptx.hpp"

namespace smemkit::test {
namespace {

using Kinds = std::set<std::string>;

TEST(Divergence, LanesMeetAgainAfterColdCodeThatLiesBeyondTheJoin) {
  const Ran ran = run_ptx(R"(
      setp.lt.u32 p0, t, 5; @p0 bra cold;
      join: activemask.b32 r0; st.global.u32 [own], r0; ret;
      cold: add.u32 r1, t, 1; bra join;)");
  EXPECT_EQ(ran.out[0], ~0U);
  EXPECT_EQ(ran.launch.counters.global_store.requests, 1U);
}

TEST(Divergence, LanesThatContinueEarlyWaitForTheIteration) {
  const Ran ran = run_ptx(R"(
      mov.u32 r0, 0; mov.u32 r2, -1;
      top: activemask.b32 r1; and.b32 r2, r2, r1; add.u32 r0, r0, 1;
        setp.eq.u32 p1, r0, 4; @p1 bra done;
        setp.lt.u32 p0, t, r0; @p0 bra top;
        add.u32 r3, r0, t; bra top;
      done: st.global.u32 [own], r2;)");
  EXPECT_EQ(ran.out[0] & ran.out[31], ~0U);
}

TEST(Divergence, AJumpTableSendsEachLaneItsOwnWay) {
  const Ran ran = run_ptx(R"(
      rem.u32 r0, t, 3; table: .branchtargets zero, one, two; brx.idx r0, table;
      zero: mov.u32 r1, 10; bra end;  one: mov.u32 r1, 11; bra end;  two: mov.u32 r1, 12;
      end: st.global.u32 [own], r1;)");
  for (uint32_t t = 0; t < 32; ++t) EXPECT_EQ(ran.out[t], 10 + t % 3);
}

TEST(Unsupported, AnInstructionOnlyMattersIfItIsReached) {
  EXPECT_FALSE(run_ptx("setp.gt.u32 p0, t, 99; @p0 frobnicate r0;").incomplete);
  for (const std::string spelling : {"frobnicate.b32", "add.sideways.s32", "add.b128"}) {
    const diag::Incomplete why =
        run_ptx(spelling + " r0, t, t;").incomplete.value_or(diag::Incomplete{});
    EXPECT_EQ(why.message, "unsupported instruction `" + spelling + "` in kernel `test`");
  }
}

TEST(Unsupported, AsynchronousFormsAreNotTakenForTheirPlainKin) {
  for (const char* const instruction :
       {"st.async.release.gpu.global.u32 [out], 1;",
        "red.async.release.gpu.global.add.u32 [out], 1;", "st.bulk.weak.shared::cta [tile], 64, 0;",
        "tensormap.replace.tile.interleave_layout.b1024.b32 [out], 1;",
        "cp.reduce.async.shared.global.add.u32 [tile], [out], 16;"})
    EXPECT_EQ(run_ptx(instruction, 128).stop, sim::Stop::Reason::kUnsupported) << instruction;
}

TEST(Endless, ALoopThatRepeatsItsStateIsADeadlock) {
  EXPECT_EQ(run_ptx("again: bra again;").kinds(), Kinds{"deadlock"});
  EXPECT_EQ(
      run_ptx("again: ld.volatile.global.u32 r0, [out]; setp.eq.u32 p0, r0, 0; @p0 bra again;", 64,
              3)
          .kinds(),
      Kinds{"deadlock"});
}

TEST(Endless, ALoopThatCountsRunsToTheLimit) {
  const Ran ran = run_ptx("mov.u32 r0, 0; again: add.u32 r0, r0, 1; bra again;");
  EXPECT_EQ(ran.stop, sim::Stop::Reason::kInstructionLimit);
  EXPECT_TRUE(ran.findings.empty());
}

TEST(AsyncCopy, ReadsOnlyItsSourceSizeAndFillsTheRestWithZeros) {
  const Ran ran = run_ptx(R"(
      st.global.v2.u32 [out+4088], {-1, -1}; st.shared.v4.u32 [tile], {7, 7, 7, 7};
      cp.async.cg.shared.global [tile], [out+4080], 16, 14; cp.async.wait_all;
      ld.shared.v4.u32 {r0, r1, r2, r3}, [tile]; st.global.v4.u32 [out], {r0, r1, r2, r3};
      cp.async.ca.shared.global [tile], [out+4096], 4, 0;)",
                          1);
  EXPECT_TRUE(ran.findings.empty());
  EXPECT_EQ(std::vector(ran.out.begin(), ran.out.begin() + 4),
            (std::vector<uint32_t>{0, 0, ~0U, 0xFFFF}));
}

TEST(AsyncCopy, OwnsItsDestinationEvenAgainstItsOwnThread) {
  const std::string copy = "cp.async.ca.shared.global [slot], [own], 4;",
                    read = "ld.shared.u32 r0, [slot]; st.global.u32 [own+512], r0;";
  EXPECT_EQ(run_ptx(copy + "cp.async.wait_group 0;" + read).kinds(), Kinds{"race"});
  EXPECT_EQ(run_ptx(copy + "cp.async.commit_group; cp.async.wait_group 0;" + read).kinds(),
            Kinds{});
}

// What CUDA 13.0's assembler makes of the same accesses.
TEST(Merging, FollowsTheAssembler) {
  const auto requests = [](uint32_t stride, const std::string& accesses) {
    const diag::Counters counters = run_ptx("mov.u32 r0, tile; mad.lo.u32 r0, t, " +
                                            std::to_string(stride) + ", r0;" + accesses)
                                        .launch.counters;
    return counters.shared_load.requests + counters.shared_store.requests;
  };
  const auto load = [](int word) {
    return "ld.shared.u32 r1, [r0+" + std::to_string(4 * word) + "];";
  };
  const auto store = [](int word) {
    return "st.shared.u32 [r0+" + std::to_string(4 * word) + "], t;";
  };
  EXPECT_EQ(requests(16, load(3) + load(1) + load(0)), 1U);
  EXPECT_EQ(requests(16, load(1) + load(2)), 2U);
  EXPECT_EQ(requests(8, load(0) + load(1) + load(2) + load(3)), 2U);
  EXPECT_EQ(requests(12, load(0) + load(1)), 2U);
  EXPECT_EQ(requests(16, store(0) + store(1) + store(2)), 2U);
  EXPECT_EQ(requests(16, load(0) + store(3) + load(1)), 3U);
}

TEST(Interpreter, AParametersAddressFitsIn32Bits) {
  for (const std::string load :
       {"cvt.u64.u32 w0, r0; cvta.param.u64 w0, w0; ld.u64 w1, [w0];", "ld.param.u64 w1, [r0];"})
    EXPECT_EQ(run_ptx("mov.b32 r0, buffer;" + load + "st.global.u32 [w1], 7;", 1).out[0], 7U)
        << load;
}

// Each thread's first array has its own length.
TEST(Interpreter, ArraysFromAllocaHaveTheirOwnBounds) {
  const auto faults = [](const std::string& use) {
    return run_ptx(
               "mad.lo.u32 r0, t, 4, 4; alloca.u32 r1, r0; add.u32 r1, r1, r0; stacksave.u32 r2;"
               "alloca.u32 r3, 16;" +
                   use,
               32, 1, {.functions = ".func take() { .reg .b32 a; alloca.u32 a, 800; ret; }"})
        .kinds();
  };
  const std::set<std::string> outside = {"out-of-bounds"};
  EXPECT_TRUE(faults("st.local.u32 [r1+-4], t; st.local.u32 [r3+12], t;").empty());
  EXPECT_TRUE(faults("call take; call take; st.local.u32 [r3], t;").empty());
  EXPECT_EQ(faults("st.local.u32 [r1], t;"), outside);
  EXPECT_EQ(faults("stackrestore.u32 r2; st.local.u32 [r3], t;"), outside);
}

}  // namespace
}  // namespace smemkit::test
