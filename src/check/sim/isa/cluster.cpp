// A cluster's barrier.
#include "check/sim/breach.hpp"
#include "check/sim/executor.hpp"
#include "check/sim/isa/instruction_set.hpp"

namespace smemkit::sim::isa {
namespace {

LaneMask& arrived_lanes(const Warp& warp) {
  return warp.block().polled().at_cluster_barrier[warp.index()];
}

LaneMask& lanes_owing_wait(const Warp& warp) {
  return warp.block().polled().owes_cluster_wait[warp.index()];
}

// Threads that have exited are not waited for.
void complete_if_all_arrived(const Culprits& who) {
  const std::span<Block* const> cluster = who.warp.block().cluster();
  for (const Block* const block : cluster)
    for (const Warp& warp : block->warps())
      if ((warp.live_lanes() & ~arrived_lanes(warp)) != 0) return;
  for (Block* const block : cluster) {
    block->polled().at_cluster_barrier = {};
    block->note_signal();
  }
  who.warp.executor().note_global_write();
  who.warp.executor().notify(&Observer::on_cluster_barrier, who, PhaseStep::kComplete,
                             MemoryMode{});
}

void arrive(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Culprits who = warp.culprits(instruction, lanes);
  if (const LaneMask again = arrived_lanes(warp) & lanes)
    report({warp.culprits(instruction, again), Rule::kClusterArrivalOnce});
  arrived_lanes(warp) |= lanes;
  lanes_owing_wait(warp) |= lanes;
  warp.executor().notify(&Observer::on_cluster_barrier, who, PhaseStep::kArrive,
                         instruction.memory);
  complete_if_all_arrived(who);
}

void test_phase(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Culprits who = warp.culprits(instruction, lanes);
  if ((arrived_lanes(warp) & lanes) != 0) complete_if_all_arrived(who);
  const bool has_passed = (arrived_lanes(warp) & lanes) == 0;
  fill(warp.row(instruction.output()), has_passed ? ~0U : 0, lanes);
  if (has_passed) {
    if (const LaneMask absent = lanes & ~lanes_owing_wait(warp))
      report({warp.culprits(instruction, absent), Rule::kClusterArrivalBeforeWait});
    lanes_owing_wait(warp) &= ~lanes;
    warp.executor().notify(&Observer::on_cluster_barrier, who, PhaseStep::kPass,
                           instruction.memory);
  } else {
    warp.note_failed_wait({.kind = Awaited::Kind::kClusterBarrier, .site = who.site});
  }
}

}  // namespace

void define_cluster_barrier(Decoder& decoder) {
  const MemoryMode mode = accept_barrier_ordering(decoder, Scope::kCluster);
  if (decoder.expect_any({"arrive", "wait"}) == 0) {
    decoder.emit(arrive, {}, {}).memory = mode;
    return;
  }
  const Operand has_passed = decoder.temporary();
  decoder.emit(test_phase, {has_passed}, {}).memory = mode;
  decoder.emit_retry(has_passed);
}

}  // namespace smemkit::sim::isa
