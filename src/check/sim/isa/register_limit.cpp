// setmaxnreg. A block's warps start with equal limits, and trade registers through a pool.
#include "check/sim/isa/register_limit.hpp"

#include <algorithm>

#include "check/sim/executor.hpp"
#include "check/sim/isa/operand_checks.hpp"

namespace smemkit::sim::isa {
namespace {

constexpr uint32_t kLeastLimit = 24, kGreatestLimit = 256, kLimitStep = 8;
constexpr uint32_t kRegistersPerLane = 65536 / kWarpSize;  // of an SM
constexpr uint32_t kSchedulers = 4;                        // each has its share of the registers

// As ptxas 13.0 reports it: what the kernel's directives allow, but no more than any `setmaxnreg`
// names. It is 0 without such directives, and then ptxas drops the instruction.
uint32_t initial_limit(const Program& program) {
  const ptx::Function& kernel = *program.kernel;
  const uint64_t threads =
      kernel.required_block ? diag::volume(*kernel.required_block) : kernel.max_threads;
  const uint64_t warps = round_up(threads, kWarpSize) / kWarpSize * kernel.min_blocks_per_sm;
  if (kernel.max_registers == 0 && warps == 0) return 0;
  const uint64_t allowed =
      kernel.max_registers != 0
          ? round_up(kernel.max_registers, kLimitStep)
          : kRegistersPerLane / round_up(warps, kSchedulers) / kLimitStep * kLimitStep;
  return std::min<uint64_t>(allowed, program.largest_register_limit);
}

uint32_t limit_of(const Warp& warp) {
  const uint32_t limit = warp.block().warpgroup_member(warp.index()).register_limit;
  return limit != 0 ? limit : initial_limit(warp.executor().program());
}

// False if the warp must wait for others to give up registers.
bool try_to_set_limit(const Culprits& who, uint32_t limit, bool increases) {
  if (limit < kLeastLimit || limit > kGreatestLimit || limit % kLimitStep != 0) {
    report({who, Rule::kRegisterLimitRange, {limit}});
    return true;
  }
  const uint32_t old_limit = limit_of(who.warp);
  if (old_limit == 0) return true;
  Block& block = who.warp.block();
  WarpgroupMember& member = block.warpgroup_member(who.warp.index());
  if (increases ? limit < old_limit : limit > old_limit) {
    report({who, Rule::kRegisterLimitDirection, {limit, old_limit}, member.limit_set_at});
    return true;
  }
  uint32_t& spare = block.polled().spare_registers;
  if (limit > old_limit + spare) return false;
  spare = spare + old_limit - limit;
  member.register_limit = limit;
  member.limit_set_at = who.site;
  block.note_signal();
  return true;
}

// The target is the new limit, and the variant is 1 for `.inc`.
void set_limit(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Culprits who = warp.culprits(instruction, lanes);
  const bool is_done = try_to_set_limit(who, instruction.target, instruction.mode.variant != 0);
  fill(warp.row(instruction.output()), is_done ? ~0U : 0, lanes);
  warp.define(instruction.output(), lanes);
  if (!is_done)
    warp.note_failed_wait(
        {Awaited::Kind::kRegisters, instruction.target - limit_of(warp), who.site});
}

}  // namespace

void define_setmaxnreg(Decoder& decoder) {
  decoder.expect({"sync", "aligned", "u32"});
  const uint8_t increases = decoder.expect_any({"dec", "inc"});
  const uint32_t limit = decoder.integer(0);
  const Operand is_done = decoder.temporary();
  Instruction& instruction = emit_for_whole_warp(decoder, set_limit, {is_done}, {});
  instruction.target = limit;
  instruction.mode.variant = increases;
  decoder.emit_retry(is_done);
  uint32_t& largest = decoder.program().largest_register_limit;
  largest = std::max(largest, limit);
}

// Shipped kernels give the warps of a group the same count from different branches.
void check_register_limits(Block& block) {
  const std::span<const Warp> warps = block.warps();
  for (const Warp& warp : warps) {
    const Site site = block.warpgroup_member(warp.index()).limit_set_at;
    const size_t first = warp.index() - warp.index() % kWarpgroupWarps;
    for (size_t other = first; other < std::min(first + kWarpgroupWarps, warps.size()); ++other)
      if (site != kNoSite && limit_of(warps[other]) != limit_of(warp))
        return report({{warp, site, warp.existing_lanes()},
                       Rule::kRegisterLimitsAgree,
                       {limit_of(warp), limit_of(warps[other])}});
  }
}

}  // namespace smemkit::sim::isa
