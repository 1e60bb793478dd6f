// Nothing is parsed and dropped: what the table of inert parts lacks is modelled or refused.
#include "check/ptx/inert.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

#include "check/ptx/parser.hpp"
#include "run_ptx.hpp"

namespace smemkit::test {
namespace {

std::string as_code(std::string_view list, std::string_view prefix = {}) {
  std::istringstream words{std::string(list)};
  std::vector<std::string> spelt;
  for (std::string word; words >> word;) spelt.push_back(fmt::format("`{}{}`", prefix, word));
  return fmt::format("{}", fmt::join(spelt, " "));
}

std::string as_markdown(const ptx::Inert& row) {
  using enum ptx::Inert::Part;
  const bool has_dot = row.part == kDirective || row.part == kModifier;
  return fmt::format("| {}{} | {} | {} |\n", row.part == kOperand ? "The operand " : "",
                     as_code(row.names, has_dot ? "." : ""), as_code(row.opcodes), row.reason);
}

TEST(Inert, TheManualShowsTheWholeTableAndNothingElse) {
  std::ifstream page(std::filesystem::path(SMEMKIT_DOCS_DIR) / "ptx.md");
  const std::string text(std::istreambuf_iterator<char>(page), {});
  std::string table = "|---|---|---|\n";
  for (const ptx::Inert& row : ptx::inert_parts()) table += as_markdown(row);
  EXPECT_NE(text.find(table + "\n"), std::string::npos) << table;
}

bool is_refused(const std::string& instruction) {
  return run_ptx("mov.b64 w0, 0;" + instruction, 1).stop == sim::Stop::Reason::kUnsupported;
}

TEST(Inert, AnInstructionTakesItsInertPartsAndNoOthers) {
  for (const std::string instruction : {
           "ld.weak.global.ca.L2::128B.u32 r0, [out]",
           "ld.global.nc.L1::no_allocate.L2::cache_hint.u32 r0, [out], w0",
           "ld.mmio.relaxed.sys.global.u32 r0, [out]",
           "st.global.wt.u32 [out], t",
           "st.global.L1::evict_last.L2::cache_hint.u32 [out], t, w0",
           "red.global.add.noftz.L2::cache_hint.f16x2 [out], t, w0",
           "cp.async.cg.shared.global.L2::cache_hint.L2::256B [tile], [out], 16, 8, w0",
           "bar.cta.sync 0",
           "ex2.approx.f32 r0, t",
           "div.full.f32 r0, t, t",
           "fence.proxy.async::generic.acquire.sync_restrict::shared::cluster.cluster",
           "mbarrier.init.shared.b64 [tile], 1",
           "griddepcontrol.wait",
           "ret.uni",
       }) {
    const size_t end = std::min(instruction.find(' '), instruction.size());
    EXPECT_FALSE(is_refused(instruction + ";")) << instruction;
    EXPECT_TRUE(is_refused(std::string(instruction).insert(end, ".L3::evict_first") + ";"))
        << instruction;
    EXPECT_TRUE(is_refused(instruction + (end == instruction.size() ? " t;" : ", t, t;")))
        << instruction;
  }
}

TEST(Inert, AModifierIsOnlyInertOnItsOwnOpcodes) {
  for (const char* const instruction :
       {"add.approx.f32 r0, t, t;", "atom.global.cg.add.u32 r0, [out], t;",
        "add.uni.u32 r0, t, t;"})
    EXPECT_TRUE(is_refused(instruction)) << instruction;
}

TEST(Inert, HintsRunAsNothing) {
  const Ran ran = run_ptx(R"(
      prefetch.global.L2 [own]; prefetchu.L1 [own]; applypriority.global.L2::evict_normal [out], 128;
      cp.async.bulk.prefetch.L2.global [out], 16; fence.proxy.alias;
      pmevent 1;
      createpolicy.range.global.L2::evict_last.b64 w0, [out], 128, 256; membar.proxy.alias;
      createpolicy.fractional.L2::evict_last.L2::evict_first.b64 w0, 0.5;)");
  EXPECT_FALSE(ran.stop);
  EXPECT_TRUE(ran.findings.empty());
}

TEST(Inert, AnUnknownDirectiveMakesOnlyItsFunctionUnreadable) {
  ptx::Module module = ptx::parse_module(R"(.version 9.0 .target sm_90 .address_size 64
      .entry odd() .maxwarps 4 { ret; }
      .entry plain() .maxnctapersm 2 .maxnreg 40 .minnctapersm 3 .maxclusterrank 4 .explicitcluster
          .blocksareclusters .pragma "nounroll"; { ret; })");
  try {
    ptx::parse_body(module, module.functions.at(0));
    ADD_FAILURE() << "the body was read";
  } catch (const ptx::SyntaxError& error) {
    const std::string_view message = error.what();
    EXPECT_TRUE(message.starts_with("line 2 ") && message.ends_with("maxwarps`")) << message;
  }
  const ptx::Function& plain = module.functions.at(1);
  EXPECT_EQ(ptx::parse_body(module, plain).instructions.size(), 1U);
  EXPECT_EQ(std::tuple(plain.max_registers, plain.min_blocks_per_sm, plain.max_cluster_blocks),
            std::tuple(40U, 3U, 4U));
  EXPECT_TRUE(plain.needs_cluster_launch && plain.grid_counts_clusters);
}

TEST(Inert, AnUnknownTargetOrAttributeMakesTheModuleUnreadable) {
  for (const std::string text :
       {".target sm_90, map_f64_to_f32", ".global .attribute(.unified(1, 2)) .u32 x;"})
    EXPECT_THROW(ptx::parse_module(".version 9.0 " + text), ptx::SyntaxError) << text;
}

TEST(Inert, AnAliasHasItsFunctionsBody) {
  ptx::Module module = ptx::parse_module(
      ".version 9.0 .func real() { trap; ret; } .func other(); .alias other, real;");
  EXPECT_EQ(module.functions.at(1).name, "other");
  EXPECT_EQ(ptx::parse_body(module, module.functions.at(1)).instructions.size(), 2U);
}

}  // namespace
}  // namespace smemkit::test
