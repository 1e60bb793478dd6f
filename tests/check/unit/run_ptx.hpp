// Runs a few lines of PTX under the analyses.
#pragma once

#include <cstring>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "check/analysis/checked_launch.hpp"
#include "check/sim/module.hpp"

namespace smemkit::test {

struct Ran : analysis::Outcome {
  std::vector<uint32_t> out;

  std::set<std::string> kinds(diag::Severity severity = diag::Severity::kError) const {
    std::set<std::string> found;
    for (const diag::Finding& finding : findings.all())
      if (finding.severity == severity) found.emplace(diag::name(finding.kind));
    return found;
  }
};

struct Arrangement {
  uint32_t cluster_blocks = 1;
  std::optional<uint64_t> schedule;
  std::string directives;  // of the kernel
  std::string functions;   // that it may call
  bool is_cooperative = false;
};

// The body may use registers r0-r9, w0-w3 (64-bit) and p0-p3, and finds these ready: `t` and `b`,
// the thread and block; `tile`, 1024 bytes of unwritten shared memory, and `slot`, the thread's
// word of it; `out`, 1024 zeroed words of global memory, and `own`, the thread's word of that.
inline Ran run_ptx(const std::string& body, uint32_t threads = 32, uint32_t blocks = 1,
                   const Arrangement& arrangement = {}) {
  constexpr size_t kWords = 1024;
  sim::GlobalMemory memory;
  sim::Module module(R"(.version 8.0 .target sm_90 .address_size 64 )" + arrangement.functions + R"(
      .entry test(.param .u64 buffer) )" +
                         arrangement.directives + R"( {
        .shared .align 16 .b8 tile[1024];
        .reg .b32 t, b, slot, r<10>; .reg .b64 out, own, w<4>; .reg .pred p<4>;
        mov.u32 t, %tid.x; mov.u32 b, %ctaid.x; mov.u32 slot, tile; mad.lo.u32 slot, t, 4, slot;
        ld.param.u64 out, [buffer]; mad.wide.u32 own, t, 4, out;
      )" + body + "}",
                     memory, 1024);
  const uint64_t workspace =
      arrangement.is_cooperative ? memory.allocate(sim::Allocation::Kind::kVariable, 8).address : 0;
  const sim::Launch launch{.program = module.program("test"),
                           .memory = &memory,
                           .architecture = diag::find_architecture("sm_90"),
                           .grid = {blocks, 1, 1},
                           .block = {threads, 1, 1},
                           .grid_workspace = workspace,
                           .cluster = {arrangement.cluster_blocks, 1, 1},
                           .has_explicit_cluster = arrangement.cluster_blocks > 1,
                           .schedule = arrangement.schedule};
  const sim::Allocation& out = memory.allocate(sim::Allocation::Kind::kVariable, 4 * kWords, "out");
  std::memcpy(launch.program->arguments->data, &out.address, sizeof out.address);
  Ran ran{analysis::check_launch(launch, {.max_instructions = 200'000'000}),
          std::vector<uint32_t>(kWords)};
  std::memcpy(ran.out.data(), out.data, out.size);
  return ran;
}

}  // namespace smemkit::test
