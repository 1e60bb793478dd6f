#include "check/sim/device_runtime.hpp"

#include <algorithm>
#include <string_view>

#include "check/ptx/parser.hpp"

namespace smemkit::sim {
namespace {

struct Definition {
  std::string_view name;
  std::string_view text;
};

// A grid's handle is the address of its workspace, which only a cooperative launch has. The blocks
// count their arrivals in its second word, as those of cooperative groups do: together they add
// 2^31 to it.
constexpr Definition kDefinitions[] = {
    {"cudaCGGetIntrinsicHandle", R"(
.func (.param .b64 handle) cudaCGGetIntrinsicHandle(.param .b32 scope) {
  .reg .b32 low, high; .reg .b64 workspace;
  mov.u32 high, %envreg1; mov.u32 low, %envreg2; mov.b64 workspace, {low, high};
  st.param.b64 [handle], workspace;
  ret;
})"},
    {"cudaCGSynchronize", R"(
.func (.param .b32 status) cudaCGSynchronize(.param .b64 handle, .param .b32 flags) {
  .reg .b32 index, share, part, before; .reg .b64 workspace; .reg .pred test;
  ld.param.b64 workspace, [handle];
  setp.eq.u64 test, workspace, 0; @test trap;
  barrier.sync 0;
  mov.u32 index, %tid.x; or.b32 index, index, %tid.y; or.b32 index, index, %tid.z;
  setp.ne.u32 test, index, 0; @test bra met;
  mov.u32 index, %ctaid.x; or.b32 index, index, %ctaid.y; or.b32 index, index, %ctaid.z;
  mov.u32 part, %nctaid.x; mul.lo.u32 part, part, %nctaid.y; mul.lo.u32 part, part, %nctaid.z;
  sub.u32 part, 0x80000001, part;
  setp.eq.u32 test, index, 0; selp.u32 share, part, 1, test;
  atom.global.add.release.gpu.u32 before, [workspace+4], share;
poll:
  ld.global.acquire.gpu.u32 part, [workspace+4];
  xor.b32 part, part, before; setp.ge.s32 test, part, 0; @test bra poll;
met:
  barrier.sync 0;
  st.param.b32 [status], 0;
  ret;
})"},
};

}  // namespace

std::string with_device_runtime(std::string text) {
  for (const Definition& definition : kDefinitions) {
    if (text.find(definition.name) == std::string::npos) continue;
    const ptx::Module module = ptx::parse_module(text);
    const auto found = std::ranges::find(module.functions, definition.name, &ptx::Function::name);
    if (found != module.functions.end() && !found->body_offset) text += definition.text;
  }
  return text;
}

}  // namespace smemkit::sim
