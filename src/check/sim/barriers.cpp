// Block barriers. As on the GPU they count warps: a warp arrives once all its live lanes have.
#include "check/sim/block.hpp"
#include "check/sim/breach.hpp"
#include "check/sim/executor.hpp"

namespace smemkit::sim {
namespace {

BarrierKind kind_of(const Instruction& barrier) {
  return static_cast<BarrierKind>(barrier.mode.variant);
}

// Reports operands that PTX does not allow. Returns the thread count, which is 0 for all.
uint32_t check_operands(Warp& warp) {
  Executor& executor = warp.executor();
  uint32_t threads = 0;
  for (const Path& path : warp.paths()) {
    const Instruction& barrier = executor.program().code[path.at.pc];
    warp.enter(*path.at.frame);
    const Culprits who = warp.culprits(barrier, path.lanes);
    for (const Operand& operand : {barrier.input(0), barrier.input(1)})
      warp.require_defined(barrier, operand, path.lanes, UndefinedUse::Use::kBranch);
    const Row &numbers = warp.row(barrier.input(0)), &counts = warp.row(barrier.input(1));
    const uint32_t number = numbers[first_lane(path.lanes)];
    if (&path == &warp.paths().front()) threads = counts[first_lane(path.lanes)];
    if ((path.lanes & ~(lanes_equal_to(numbers, number) & lanes_equal_to(counts, threads))) != 0)
      report({who, Rule::kBarrierOperandsAgree});
    if (number >= kBarrierCount) report({who, Rule::kBarrierNumber, {number}});
    if (threads % kWarpSize != 0 || (threads == 0 && kind_of(barrier) == BarrierKind::kArrive))
      report({who, Rule::kBarrierThreadCount, {threads}});
  }
  return threads;
}

}  // namespace

// The warp is about to join others at a barrier, which it expects `expected` warps to reach.
void Block::check_agreement(const Warp& warp, uint32_t expected) {
  const Path& path = warp.paths().front();
  const Barrier& barrier = barriers_[path.barrier];
  const Culprits who{warp, executor_.frames().site(path.at), path.lanes};
  const Site earlier = executor_.frames().site(barrier.first);
  const auto means_all = [&](uint32_t warps) {
    return warps == 0 || warps >= count_lanes(live_warps_);
  };
  const auto threads = [&](uint32_t warps) -> int64_t {
    return kWarpSize * (warps != 0 ? warps : warps_.size());
  };
  const bool both_mean_all =
      expected * barrier.expected == 0 && means_all(expected) && means_all(barrier.expected);
  if (expected != barrier.expected && !both_mean_all)
    report(
        {who, Rule::kBarrierCountsAgree, {threads(expected), threads(barrier.expected)}, earlier});
  const std::vector<Instruction>& code = executor_.program().code;
  if (code[path.at.pc].output_count != code[barrier.first.pc].output_count)
    report({who, Rule::kBarrierReductionAlone, {path.barrier}, earlier});
}

void Block::arrive_if_complete(Warp& warp) {
  const Path& first = warp.paths().front();
  for (const Path& path : warp.paths())
    if (path.state != Path::State::kAtBarrier || path.barrier != first.barrier) return;
  const uint32_t id = first.barrier;
  const Instruction& instruction = executor_.program().code[first.at.pc];
  Barrier& barrier = barriers_[id];
  const uint32_t expected = (uint64_t{check_operands(warp)} + kWarpSize - 1) / kWarpSize;
  if (expected != 0 && warp.paths().size() > 1) check_warp_convergence(warp);
  if (barrier.arrived == 0) {
    barrier.first = first.at;
  } else {
    check_agreement(warp, expected);
  }
  barrier.expected = expected;
  ++barrier.arrived;
  if (barrier.expected != 0) executor_.notify(&Observer::on_barrier_arrival, warp, id);
  if (kind_of(instruction) == BarrierKind::kArrive) {
    warp.leave_barrier();
  } else {
    barrier.waiting_warps |= 1U << warp.index();
  }
  release_if_complete(id);
}

void Block::release_if_complete(uint32_t id) {
  const Barrier barrier = barriers_[id];
  const uint32_t expected = barrier.expected != 0 ? barrier.expected : std::popcount(live_warps_);
  if (barrier.arrived == 0 || barrier.arrived < expected) return;
  barriers_[id] = {};
  const uint32_t waiting = barrier.waiting_warps;
  const bool is_whole_block =
      waiting == (barrier.expected != 0 ? low_bits(warps_.size()) : live_warps_);
  Site site = kNoSite;
  if (waiting != 0) {
    const Position at = warps_[std::countr_zero(waiting)].paths().front().at;
    site = executor_.frames().site(at);
    if (barrier.expected == 0) {
      check_convergence(waiting, false);
      check_for_skippers(at);
    }
    if (executor_.program().code[at.pc].output_count != 0) reduce_predicates(waiting);
  }
  executor_.notify(&Observer::on_barrier_release,
                   BarrierRelease{*this, site, id, waiting, is_whole_block});
  for (const uint32_t index : Each(waiting)) warps_[index].leave_barrier();
}

void Block::reduce_predicates(uint32_t waiting_warps) {
  const auto for_each_path = [&](auto visit) {
    for (const uint32_t index : Each(waiting_warps)) {
      for (const Path& path : warps_[index].paths()) {
        const Instruction& instruction = executor_.program().code[path.at.pc];
        warps_[index].enter(*path.at.frame);
        if (instruction.output_count != 0) visit(warps_[index], instruction, path.lanes);
      }
    }
  };
  uint32_t threads = 0, holding = 0;
  for_each_path([&](Warp& warp, const Instruction& instruction, LaneMask lanes) {
    warp.require_defined(instruction, instruction.input(2), lanes, UndefinedUse::Use::kBranch);
    threads += count_lanes(lanes);
    holding += count_lanes(lanes & true_lanes(warp.row(instruction.input(2))));
  });
  for_each_path([&](Warp& warp, const Instruction& instruction, LaneMask lanes) {
    const BarrierKind kind = kind_of(instruction);
    const bool verdict = kind == BarrierKind::kAll ? holding == threads : holding != 0;
    fill(warp.row(instruction.output()),
         kind == BarrierKind::kCount ? holding
         : verdict                   ? ~0U
                                     : 0,
         lanes);
    warp.define(instruction.output(), lanes);
  });
}

}  // namespace smemkit::sim
