// Each rule of PTX is broken by one kernel, and kept by its twin, which differs in one place.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "check/analysis/breach_wording.hpp"
#include "run_ptx.hpp"

namespace smemkit::test {
namespace {

using enum sim::Rule;

struct Twins {
  sim::Rule rule;
  std::string body;  // in which `?` stands for one of the next two
  std::string faulty, fixed;
  uint32_t threads = 32;
  Arrangement arrangement = {};
};

Ran run_twin(const Twins& twins, const std::string& choice) {
  std::string body = twins.body;
  body.replace(body.find('?'), 1, choice);
  return run_ptx(body, twins.threads, twins.arrangement.cluster_blocks, twins.arrangement);
}

std::vector<std::string> faults_of(const Ran& ran) {
  std::vector<std::string> messages;
  for (const diag::Finding& finding : ran.findings.all())
    if (finding.kind != diag::Kind::kBankConflict && finding.kind != diag::Kind::kUncoalesced)
      messages.push_back(finding.message);
  if (ran.incomplete) messages.push_back(ran.incomplete->message);
  return messages;
}

std::vector<Twins> all_twins() {
  const Arrangement pair{.cluster_blocks = 2},
      bounded{.directives = ".maxntid 256 .minnctapersm 2"};
  const std::string first = "setp.eq.u32 p0, t, 0;", low_warp = "setp.lt.u32 p0, t, 32;";
  const std::string sync = "barrier.cluster.arrive; barrier.cluster.wait;";
  const std::string init = first + "@p0 mbarrier.init.shared.b64 [tile], 1; bar.sync 0;";
  const std::string arrive = "@p0 mbarrier.arrive.shared.b64 w0, [tile];";
  const std::string test = "mbarrier.test_wait.parity.shared.b64 p1, [tile], 0;";
  const std::string filled =
      "st.shared.u32 [slot], t; st.shared.u32 [slot+512], t;"
      "fence.proxy.async; bar.sync 0; mov.u32 r9, tile;";
  const std::string local = ".local .align 32 .b8 mine[512]; cvta.local.u64 w1, mine;";
  const std::string generic = "cvta.shared.u64 w2, tile;";
  const std::string mma =
      "mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {r0, r1}, {t}, {t}, {t, t};";
  const std::string wmma =
      "wmma.load.a.sync.aligned.row.m16n16k16.f16 {r0, r1, r2, r3, r4, r5, r6, r7}, ";
  const std::string sums = filled +
                           "mov.b32 r0, 0; mov.b32 r1, 0; mov.b32 r2, 0; mov.b32 r3, 0;"
                           "mov.b32 r4, t; mov.b64 w0, 64;";
  const std::string fence = "wgmma.fence.sync.aligned;";
  const std::string product =
      "wgmma.mma_async.sync.aligned.m64n8k32.s32.u8.u8 {r0, r1, r2, r3},"
      "{r4, r4, r4, r4}, w0, 1; wgmma.commit_group.sync.aligned;";
  const std::string wait = "wgmma.wait_group.sync.aligned 0;";
  const std::string limit = ".sync.aligned.u32 ";
  const std::string sparse = "mma.sp::ordered_metadata.sync.aligned.row.col.";
  const std::string remote = " st.async.mbarrier::complete_tx::bytes.u32 ";
  const std::string replace = "tensormap.replace.tile.b1024.";
  return {
      {kWholeWarp, "setp.ge.u32 p0, t, ?; @p0 ret;" + mma, "16", "32", 64},
      {kWholeWarp, "setp.ge.u32 p0, t, ?; @p0 bra on;" + mma + "on: bar.sync 0;", "16", "32", 64},
      {kWholeWarp, "setp.ge.u32 p0, t, ?; @p0 ret; movmatrix.sync.aligned.m8n8.trans.b16 r0, t;",
       "64", "32", 48},
      {kWholeWarp,
       filled +
           "setp.ge.u32 p0, t, ?; @p0 ret; ldmatrix.sync.aligned.m8n8.x1.shared.b16 {r0}, [r9];",
       "8", "32"},
      {kWholeWarp, first + "@p0 bra on; barrier.cluster.arrive?; on: bar.sync 0;", ".aligned", "",
       32, pair},
      {kWholeWarpgroup, "setp.ge.u32 p0, t, ?; @p0 ret;" + sums + fence + product + wait, "160",
       "128", 160},

      {kBarrierNumber, "mov.u32 r0, ?; bar.sync r0;", "16", "15"},
      {kBarrierThreadCount, "bar.sync 1, ?;", "48", "64", 48},
      {kBarrierThreadCount, "mov.u32 r0, ?; bar.arrive 1, r0;", "0", "32"},
      {kBarrierOperandsAgree, "div.u32 r0, t, ?; bar.sync r0, 32;", "16", "32", 64},
      {kBarrierCountsAgree, low_warp + "selp.u32 r0, ?, 64, p0; bar.sync 1, r0;", "96", "64", 64},
      {kBarrierCountsAgree, low_warp + "@p0 barrier.sync 0; @!p0 barrier.sync 0, ?;", "32", "64",
       64},
      {kBarrierReductionAlone, low_warp + "@p0 bar.red.popc.u32 r0, 1, 64, p0; @!p0 ?;",
       "bar.sync 1, 64", "bar.red.popc.u32 r0, 1, 64, p0", 64},
      {kClusterArrivalBeforeWait, sync + "? barrier.cluster.wait;", "", "barrier.cluster.arrive;",
       32, pair},
      {kClusterArrivalOnce, "barrier.cluster.arrive; ?" + sync, "", "barrier.cluster.wait;", 32,
       pair},

      {kMbarrierValid, init + "?" + arrive, "@p0 mbarrier.inval.shared.b64 [tile];", ""},
      {kMbarrierIntact, init + "@p0 st.shared.u32 [tile+?], 0;" + arrive, "4", "8"},
      {kMbarrierInitializedOnce, init + arrive + "?" + init, "",
       "@p0 mbarrier.inval.shared.b64 [tile];"},
      {kMbarrierCount, first + "@p0 mbarrier.init.shared.b64 [tile], ?;", "0", "1"},
      {kMbarrierCount, first + "@p0 mbarrier.init.shared.b64 [tile], ?;", "1048576", "1048575"},
      {kMbarrierArrivals, init + "? mbarrier.arrive.shared.b64 _, [tile];", "", "@p0"},
      {kMbarrierArrivals, init + "@p0 mbarrier.arrive.shared.b64 _, [tile], ?;", "2", "1"},
      {kMbarrierArrivals, init + "cp.async.mbarrier.arrive?.shared.b64 [tile];", ".noinc", ""},
      {kMbarrierBytes, init + "@p0 mbarrier.expect_tx.shared.b64 [tile], ?;", "1048576", "1048575"},
      {kMbarrierIncomplete, init + "@p0 mbarrier.arrive?.shared.b64 w0, [tile], 1;", ".noComplete",
       ""},
      {kMbarrierRecentState,
       init + arrive + test + "mov.b64 w1, w0;" + arrive +
           "@p0 mbarrier.test_wait.shared.b64 p1, [tile], ?;",
       "w1", "w0", 1},
      {kMbarrierPhaseAwaited, init + arrive + "?" + arrive, "", test},

      {kOwnSharedMemory,
       filled + sync + "mapa.shared::cluster.u32 r1, slot, 1; ld.shared?.u32 r0, [r1];" + sync, "",
       "::cluster", 32, pair},
      {kOwnSharedMemory,
       init + sync + generic + "mapa.u64 w2, w2, ?; mbarrier.test_wait.parity.b64 p1, [w2], 0;" +
           sync,
       "0", "b", 32, pair},
      {kOwnSharedMemory, "and.b32 r0, slot, ?; st.shared.u32 [r0], t;", "0xFFFFFF", "-1", 32, pair},
      {kMbarrierSpace, generic + "mbarrier.init.b64 [?], 1;", "out", "w2", 1},
      {kAtomicSpace, local + "atom.add.u32 r0, [?], 1;", "w1", "out"},
      {kVectorAtomicSpace, generic + "red.add.v2.f32 [?], {t, t};", "w2", "out"},
      {kMatrixRowSpace, filled + generic + "ldmatrix.sync.aligned.m8n8.x1.b16 {r0}, [?];", "out",
       "w2"},
      {kFragmentSpace, local + wmma + "[?];", "w1", "out"},

      {kFragmentOperandsAgree, "mad.wide.u32 w0, t, ?, out;" + wmma + "[w0];", "32", "0"},
      {kFragmentAlignment, wmma + "[out+?];", "16", "32"},
      {kFragmentStrideAlignment, wmma + "[out], ?;", "20", "24"},
      {kFragmentStride, wmma + "[out], ?;", "8", "16"},

      {kDescriptorsAgree,
       sums + "div.u32 r5, t, ?; mad.wide.u32 w0, r5, 8, w0;" + fence + product + wait, "32", "128",
       128},
      {kDescriptorsAgree,
       sums + "rem.u32 r5, t, ?; mad.wide.u32 w0, r5, 8, w0;" + fence + product + wait, "2", "1",
       128},
      {kProductAfterFence, sums + "?" + product + wait, "", fence, 128},
      {kProductRegisterFenced,
       sums + fence + product + wait + "add.s32 r0, r0, 1; ?" + product + wait, "", fence, 128},
      {kProductRegisterFenced, sums + fence + "ld.shared.u32 r4, [slot]; ?" + product + wait, "",
       fence, 128},
      {kProductRegisterAwaited, sums + fence + product + "? st.global.u32 [own], r2;" + wait, "",
       wait, 128},
      {kProductRegisterAwaited,
       sums + fence + product +
           "mov.b32 r5, r2; wgmma.wait_group.sync.aligned ?;"
           "st.global.u32 [own], r5;" +
           wait,
       "1", "0", 128},
      {kProductRegisterAwaited, sums + fence + product + "? ld.shared.u32 r4, [slot];" + wait, "",
       wait, 128},
      {kRegisterLimitRange, "setmaxnreg.dec" + limit + "?;", "20", "24", 128, bounded},
      {kRegisterLimitDirection, "setmaxnreg.?" + limit + "64; setmaxnreg.inc" + limit + "128;",
       "inc", "dec", 128, bounded},
      {kRegisterLimitsAgree,
       "setp.ge.u32 p0, t, ?; @p0 bra on; setmaxnreg.dec" + limit + "64; ret; on: setmaxnreg.inc" +
           limit + "128;",
       "32", "128", 256, bounded},

      {kCopySourceSize,
       "mov.u32 r0, ?; cp.async.ca.shared.global [slot], [own], 4, r0; cp.async.wait_all;", "-4",
       "4"},
      {kBranchIndex, "rem.u32 r0, t, ?; table: .branchtargets on, on; brx.idx r0, table; on:", "3",
       "2"},
      {kBitPosition, "add.u32 r0, t, ?; fns.b32 r1, t, r0, 1;", "1", "0"},
      {kCallPrototype,
       "{ .param .? given; st.param.b32 [given], t; call callee, (given); }",
       "b64",
       "b32",
       32,
       {.functions = ".func callee(.param .b32 taken) { ret; }"}},
      {kCopyMbarrierBlock,
       init + sync +
           "xor.b32 r0, b, 1; mapa.shared::cluster.u32 r1, tile, r0;"
           "mapa.shared::cluster.u32 r2, tile, ?; mbarrier.arrive.expect_tx.shared.b64 _, [tile], "
           "16;"
           "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [r1+16], [out], 16, "
           "[r2];"
           "again:" +
           test + "@!p1 bra again;" + sync,
       "b", "r0", 1, pair},
      {kSparseMetadata,
       sparse + "m16n8k32.s32.u8.u8.s32 {r0, r1, r2, r3}, {t, t}, {t, t}, {t, t, t, t}, ?, 0;",
       "0x44444441", "0x44444444"},
      {kSparseMetadata,
       sparse + "m16n8k32.s32.u8.u8.s32 {r0, r1, r2, r3}, {0, ?}, {t, t}, {t, t, t, t}, 0, 0;", "t",
       "0"},
      {kScaleSelector,
       "mma.sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0"
       "{r0, r1, r2, r3}, {t, t, t, t}, {t, t}, {t, t, t, t}, t, {?, 0}, t, {0, 0};",
       "1", "2"},
      {kDiscardSpace, generic + "discard.L2 [?], 128;", "w2", "out", 1},
      {kStackRoom, "alloca.u64 w0, 512; alloca.u64 w1, ?;", "520", "512"},
      {kRemoteStoreSpace, init + generic + remote + "[?+16], t, [w2];", "out", "w2", 1, pair},
      {kRemoteStoreInCluster,
       init + generic + "setp.eq.u32 p1, t, ?; @p1" + remote + "[w2+16], t, [w2];", "0", "1", 1},
      {kReductionType,
       filled + "setp.ne.u32 p0, t, 0; @p0 ret; add.u64 w0, out, 1024;" + replace +
           "global_address.b64 [w0], out;" + replace + "box_dim.b32 [w0], 0, 16;" + replace +
           "elemtype.b32 [w0], ?;"
           "fence.proxy.tensormap::generic.release.gpu; fence.proxy.tensormap::generic.acquire.gpu "
           "[w0], 128;"
           "cp.reduce.async.bulk.tensor.1d.global.shared::cta.min.bulk_group [w0, {0}], [tile];"
           "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;",
       "7", "2"},
  };
}

TEST(Breaches, EachIsReportedAndItsTwinIsSilent) {
  for (const Twins& twins : all_twins()) {
    SCOPED_TRACE(twins.body);
    const std::string expected =
        std::string(analysis::wording_of(twins.rule).what) + " in kernel `test`";
    const std::vector<std::string> found = faults_of(run_twin(twins, twins.faulty));
    EXPECT_NE(std::ranges::count(found, expected), 0) << testing::PrintToString(found);
    EXPECT_EQ(faults_of(run_twin(twins, twins.fixed)), std::vector<std::string>{});
  }
}

// The last one needs a tensor map, and is among the field cases.
TEST(Breaches, EveryRuleHasTwins) {
  std::set<sim::Rule> rules;
  for (const Twins& twins : all_twins()) rules.insert(twins.rule);
  EXPECT_EQ(rules.size(), static_cast<size_t>(kStoreCoordinate));
}

TEST(Breaches, AVectorAtomicIsAlignedAsAWhole) {
  const std::string update = "red.global.add.v4.f32 [out+";
  EXPECT_EQ(run_ptx(update + "8], {t, t, t, t};").kinds(), std::set<std::string>{"misaligned"});
  EXPECT_TRUE(faults_of(run_ptx(update + "16], {t, t, t, t};")).empty());
}

// The block starts with 128 registers for each thread. The warps that want more run first.
TEST(Breaches, WarpgroupsTradeRegistersThroughAPool) {
  const auto trade = [](int wanted, const std::string& directives) {
    return run_ptx("setp.ge.u32 p0, t, 128; @p0 bra give; setmaxnreg.inc.sync.aligned.u32 " +
                       std::to_string(wanted) + "; ret; give: setmaxnreg.dec.sync.aligned.u32 40;",
                   256, 1, {.directives = directives})
        .kinds();
  };
  const std::set<std::string> starved = {"invalid-instruction"};
  EXPECT_TRUE(trade(216, ".maxntid 256 .minnctapersm 2").empty());
  EXPECT_EQ(trade(224, ".maxntid 256 .minnctapersm 2"), starved);
  EXPECT_EQ(trade(224, ".maxnreg 128"), starved);
  EXPECT_TRUE(trade(224, ".maxntid 256").empty()) << "ptxas drops the instruction";
}

// As FlashAttention 3 does, to let one warpgroup start.
TEST(Breaches, AWarpMayArriveTwiceAtANamedBarrier) {
  EXPECT_TRUE(faults_of(run_ptx("bar.arrive 1, 64; bar.sync 1, 64;")).empty());
}

// Each sets p0 in the threads under a limit, which then part from the others.
TEST(BarrierDivergence, EndsTheLaunchOnlyIfAWarpIsSplit) {
  for (const std::string parting : {
           "@p0 bar.sync 0; @!p0 bar.sync 0;",
           "@p0 bra on; bar.sync 0; on: st.shared.u32 [slot], t;",
           "mov.u32 r0, 0; top: setp.eq.and.u32 p1, r0, 1, p0; @p1 bra step; bar.sync 0;"
           "step: add.u32 r0, r0, 1; setp.lt.u32 p1, r0, 4; @p1 bra top;",
       }) {
    for (const std::string limit : {"32", "16"}) {
      const Ran ran = run_ptx(
          fmt::format("setp.lt.u32 p0, t, {}; {} st.global.u32 [own], 7;", limit, parting), 64);
      EXPECT_EQ(ran.kinds(), std::set<std::string>{"barrier-divergence"}) << parting;
      EXPECT_EQ(ran.stop.has_value(), limit == "16") << parting;
      EXPECT_EQ(ran.out[63] == 7, limit == "32") << parting;
    }
  }
}

TEST(BarrierDivergence, WholeWarpsMayMeetAtANamedBarrierFromDifferentPlaces) {
  const std::string meet = "; @p0 bar.sync 15; @!p0 bar.sync 15;";
  EXPECT_TRUE(faults_of(run_ptx("setp.lt.u32 p0, t, 32" + meet, 64)).empty());
  EXPECT_EQ(run_ptx("setp.lt.u32 p0, t, 16" + meet, 64).kinds(),
            std::set<std::string>{"barrier-divergence"});
}

TEST(BarrierDivergence, AnInnerLoopMayShareItsHeadOrItsWayBack) {
  for (const std::string way_back : {"top", "junction"}) {
    const Ran ran = run_ptx(
        "mov.u32 r0, 0; mov.u32 r1, t;"
        "top: add.u32 r1, r1, 1; rem.u32 r2, r1, 5; setp.ne.u32 p0, r2, 0; @p0 bra " +
            way_back +
            "; bar.sync 0; add.u32 r0, r0, 1; setp.eq.u32 p1, r0, 3; @p1 ret;"
            "junction: mov.u32 r3, r1; bra top;",
        64);
    EXPECT_TRUE(faults_of(ran).empty()) << way_back;
  }
}

}  // namespace
}  // namespace smemkit::test
