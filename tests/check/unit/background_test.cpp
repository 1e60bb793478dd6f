// Bulk reductions, remote stores and changed tensor maps: each fault, and its twin that is silent.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "check/sim/tensor_map.hpp"
#include "run_ptx.hpp"

namespace smemkit::test {
namespace {

struct Case {
  std::string says;  // in a finding of the faulty twin
  std::string body;  // in which `?` stands for one of the next two
  std::string faulty, fixed;
};

std::string faults_in(std::string body, const std::string& choice, uint32_t cluster_blocks) {
  body.replace(body.find('?'), 1, choice);
  const Ran ran = run_ptx(body, 64, 2, {.cluster_blocks = cluster_blocks});
  std::string text = ran.incomplete ? ran.incomplete->message : "";
  for (const diag::Finding& finding : ran.findings.all())
    if (finding.kind != diag::Kind::kBankConflict && finding.kind != diag::Kind::kUncoalesced)
      text += (finding.severity == diag::Severity::kError ? "error: " : "warning: ") +
              finding.message + "\n";
  return text;
}

void expect_twins(const std::vector<Case>& cases, uint32_t cluster_blocks = 1) {
  for (const auto& [says, body, faulty, fixed] : cases) {
    const std::string found = faults_in(body, faulty, cluster_blocks);
    EXPECT_NE(found.find(says), std::string::npos) << body << "\n" << faulty << "\n" << found;
    EXPECT_EQ(faults_in(body, fixed, cluster_blocks), "") << body << "\n" << fixed;
  }
}

constexpr const char* kRoles = "setp.eq.u32 p0, t, 0; setp.eq.u32 p1, t, 32; setp.eq.u32 p2, b, 0;";

TEST(Background, BulkReductionsMeetEachOtherAndAtomicsButNothingElse) {
  const std::string roles = kRoles, fence = "fence.proxy.async;";
  const std::string filled = roles + "st.shared.u32 [slot], t;" + fence + "bar.sync 0;";
  const std::string reduce = "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 ";
  const std::string add = "@p0 " + reduce + "[out], [tile], 256;";
  const std::string wait = "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;";
  const std::string alone = filled + "@!p2 ret;";
  expect_twins({
      {"error: unordered bulk reduction and read", filled + add + wait + "@p1 ?",
       "ld.global.u32 r0, [out]; st.shared.u32 [slot+512], r0;", "red.global.add.u32 [out], 1;"},
      {"error: unordered bulk",
       filled + "@p2 bra adds; @p0 ? [out], [tile], 256; bra done; adds:" + add + "done:" + wait,
       "cp.async.bulk.global.shared::cta.bulk_group", reduce},
      {"while a bulk store is in flight",
       alone + "@p1 " + reduce + "[out], [tile], 256; ? bar.sync 0;" + add +
           "cp.async.bulk.commit_group; @p0 cp.async.bulk.wait_group 0; @p0 ld.global.u32 r0, "
           "[out];"
           "@p0 st.global.u32 [out+512], r0;" +
           wait,
       "", wait},
      {"error: no proxy fence", roles + "st.shared.u32 [slot], t; ? bar.sync 0;" + add + wait, "",
       fence},
      {"error: unordered bulk copy's read and write",
       filled + add + "? bar.sync 0; st.shared.u32 [slot], 0;" + wait, "", wait},
      {"error: out-of-bounds", filled + "@p0 " + reduce + "[out+?], [tile], 256;" + wait, "3856",
       "3840"},
      {"error: a never-written value from `tile`",
       alone + "@p0 " + reduce + "[out], [tile+?], 256;" + wait +
           "bar.sync 0; ld.global.u32 r0, [own]; setp.eq.u32 p3, r0, 999; @p3 trap;",
       "16", "0"},
  });
}

// Another warp writes the last word of the copy's source.
TEST(Background, TheEndsThatACopyIgnoresAreUnreadAndUndefined) {
  const auto copy = [](const std::string& ends, const std::string& word) {
    return kRoles +
           fmt::format(
               "@!p2 ret; @p1 st.global.u32 [out+28], 1; @!p0 ret; mbarrier.init.shared.b64 "
               "[tile+512], 1;"
               "mbarrier.arrive.expect_tx.shared.b64 _, [tile+512], 32;"
               "cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes.ignore_oob"
               "[tile], [out], 32, {}, [tile+512];"
               "again: mbarrier.try_wait.parity.shared.b64 p3, [tile+512], 0; @!p3 bra again;"
               "ld.shared.u32 r0, [tile+{}]; setp.eq.u32 p3, r0, 999; @p3 trap;",
               ends, word);
  };
  expect_twins({{"error: unordered write and bulk load", copy("0, ?", "0"), "3", "4"},
                {"error: a never-written value", copy("8, 4", "?"), "4", "8"},
                {"error: a never-written value", copy("8, 8", "?"), "24", "20"},
                {"at most 15 bytes", copy("?, 4", "16"), "16", "15"}});
}

TEST(Background, ARelaxedBarrierPassesAnMbarrierOnIfItsBlockHasNoPeers) {
  const std::string body = kRoles + std::string(
                                        "@p0 mbarrier.init.shared.b64 [tile], 1;"
                                        "barrier.cluster.arrive?; barrier.cluster.wait; @p1 "
                                        "mbarrier.arrive.shared.b64 _, [tile];");
  EXPECT_EQ(faults_in(body, ".relaxed", 1), "");
  expect_twins({{"error: unordered mbarrier initialisation and use", body, ".relaxed", ""}}, 2);
}

TEST(Background, RemoteStoresAreInFlightUntilTheirPhase) {
  const std::string sync = "barrier.cluster.arrive; barrier.cluster.wait;";
  const std::string start =
      kRoles + std::string(
                   "st.shared.u32 [slot], 0; @p0 mbarrier.init.shared.b64 [tile+512], 1;"
                   "@p0 mbarrier.arrive.expect_tx.shared.b64 _, [tile+512], 256;"
                   "xor.b32 r0, b, 1; mapa.shared::cluster.u32 r1, slot, r0;"
                   "mapa.shared::cluster.u32 r2, tile, r0;");
  const std::string counted = ".shared::cluster.mbarrier::complete_tx::bytes";
  const std::string store = "st.async" + counted + ".u32 ";
  const std::string add = "red.async.relaxed.cluster" + counted + ".add.u32 ";
  const std::string own = "[r1], t, [r2+512];", first = "[r2], t, [r2+512];";
  const std::string wait =
      "again: mbarrier.try_wait.parity.shared.b64 p3, [tile+512], 0; @!p3 bra again;";
  const std::string use = "ld.shared.u32 r3, [slot]; setp.eq.u32 p3, r3, 9999; @p3 trap;";
  expect_twins(
      {
          {"error: unordered asynchronous store and read",
           start + sync + store + own + sync + "?" + use, "", wait},
          {"error: unordered asynchronous reduction and read",
           start + sync + add + own + sync + "?" + use, "", wait},
          {"error: unordered asynchronous store and asynchronous store",
           start + sync + "?" + first + wait + use, store, add},
          {"error: unordered", start + sync + use + "?" + store + own + wait, "", sync},
          {"in a block that may have exited", start + sync + store + own + "?", "", wait},
          {"error: out-of-bounds", start + sync + store + "[r1+?], t, [r2+512];" + wait, "772",
           "256"},
          {"error: misaligned", start + sync + store + "[r1+?], t, [r2+512];" + wait, "258", "256"},
          {"error: a never-written value from `tile`",
           start + sync + "ld.shared.u32 r4, [slot+768];" + store + "[r1], ?, [r2+512];" + wait +
               use,
           "r4", "t"},
      },
      2);
}

// The map of a block is at `w0`, and describes the first 256 bytes of `out`.
TEST(Background, AChangedTensorMapNeedsBothFences) {
  const auto fields = [](const std::string& map) {
    std::string code;
    for (const std::string field :
         {"global_address.b64 @, out;", "box_dim.b32 @, 0, 256;", "global_dim.b32 @, 0, 256;"})
      code +=
          "@p1 tensormap.replace.tile.b1024." + std::string(field).replace(field.find('@'), 1, map);
    return code;
  };
  const std::string start =
      kRoles + std::string(
                   "mad.wide.u32 w0, b, 128, out; add.u64 w0, w0, 1024; cvta.shared.u64 w1, tile;"
                   "@p0 mbarrier.init.shared.b64 [tile+512], 1; fence.proxy.async; bar.sync 0;");
  const std::string meet = "bar.sync 0;", written = start + fields("[w0]");
  const std::string release = "@p1 fence.proxy.tensormap::generic.release.gpu;";
  const std::string acquire = "@p0 fence.proxy.tensormap::generic.acquire.gpu [w0], 128;";
  const std::string use =
      "{ @p0 mbarrier.arrive.expect_tx.shared.b64 w2, [tile+512], 256;"
      "@p0 cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes"
      "[tile+256], [w0, {0}], [tile+512];"
      "again: @p0 mbarrier.try_wait.shared.b64 p3, [tile+512], w2; @!p0 bra on; @!p3 bra again; "
      "on: }";
  const std::string copy =
      "setp.ge.u32 p3, t, 32; @p3 tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic"
      ".release.gpu.sync.aligned [w0], [tile], 128;";
  const std::string zero = "st.shared.u32 [slot], 0;" + meet,
                    drafted = start + zero + fields("[w1]") + copy + meet;
  const std::string move = "@p1 tensormap.replace.tile.global_address.global.b1024.b64 [w0], out;";
  const std::string no_acquire = "error: no acquiring fence",
                    no_release = "error: no releasing fence";
  expect_twins({
      {no_release, written + "?" + meet + acquire + use, "fence.proxy.async; fence.sc.gpu;",
       release},
      {no_release, start + "?" + meet + acquire + use, release + fields("[w0]"),
       fields("[w0]") + release},
      {no_acquire, written + release + meet + "?" + use, "", acquire},
      {no_acquire, written + release + "?" + use, acquire + meet, meet + acquire},
      {no_acquire, drafted + "@p0 fence.proxy.tensormap::generic.acquire.gpu [w0+?], 128;" + use,
       "128", "0"},
      {no_acquire, drafted + "@p1 fence.proxy.tensormap::generic.acquire.gpu [w0], 128; ?" + use,
       "", meet},
      {no_acquire, drafted + acquire + use + meet + move + release + meet + "?" + use, "", acquire},
      {"error: unordered", drafted + acquire + use + "?" + move, "", meet},
      {"error: a never-written value from `tile`",
       start + "?" + fields("[w1]") + copy + meet + acquire + use, "", zero},
      {"sides from 1 to 256",
       written + "@p1 tensormap.replace.tile.box_dim.b1024.b32 [w0], 0, ?;" + release + meet +
           acquire + use,
       "272", "256"},
      {"error: out-of-bounds",
       start + zero + "st.shared.u32 [slot+768], 0;" + meet +
           "@p1 tensormap.replace.tile.rank.shared.b1024.b32 [tile+?], 0;",
       "912", "896"},
  });
}

// The box lies past the tensor's end, so the copy reads nothing else.
TEST(Background, AMapFromBeforeTheLaunchGetsAWarningWithoutItsFence) {
  const sim::TensorMap map{.sides = {16}};
  std::array<uint32_t, sim::TensorMap::kBytes / 4> words{};
  std::memcpy(words.data(), &map, sizeof map);
  const auto warnings = [&](const std::string& space, const std::string& fence) {
    const Ran ran =
        run_ptx("mov.u64 w0, map; mbarrier.init.shared.b64 [tile+512], 1;" + fence +
                    "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes"
                    "[tile], [w0, {16}], [tile+512];",
                1, 1,
                {.functions = fmt::format("{} .align 128 .u32 map[32] = {{{}}};", space,
                                          fmt::join(words, ", "))});
    EXPECT_TRUE(!ran.stop && ran.kinds().empty()) << space << fence;
    return ran.kinds(diag::Severity::kWarning);
  };
  EXPECT_EQ(warnings(".global", ""), std::set<std::string>{"race"});
  EXPECT_TRUE(warnings(".global", "fence.proxy.tensormap::generic.acquire.sys [w0], 128;").empty());
  EXPECT_TRUE(warnings(".const", "").empty());
}

}  // namespace
}  // namespace smemkit::test
