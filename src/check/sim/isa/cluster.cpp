// A cluster's barrier, and the addresses of its blocks' shared memory.
#include "check/sim/address_space.hpp"
#include "check/sim/executor.hpp"
#include "check/sim/isa/instruction_set.hpp"

namespace smemkit::sim::isa {
namespace {

LaneMask& arrived_lanes(const Warp& warp) {
  return warp.block().polled().at_cluster_barrier[warp.index()];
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
  arrived_lanes(warp) |= lanes;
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
    warp.executor().notify(&Observer::on_cluster_barrier, who, PhaseStep::kPass,
                           instruction.memory);
  } else {
    warp.note_failed_wait({.kind = Awaited::Kind::kClusterBarrier, .site = who.site});
  }
}

void map_address(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Block& block = warp.block();
  for (const uint32_t lane : Each(lanes)) {
    const uint64_t address = warp.value(instruction.input(0), lane);
    const uint32_t rank = warp.row(instruction.input(1))[lane];
    const uint32_t peer = rank == block.rank()            ? 0
                          : rank < block.cluster().size() ? rank + 1
                                                          : kNoSuchPeer;
    Row* const output = warp.rows(instruction.output());
    output[0][lane] = with_peer(address, peer);
    if (instruction.output().rows > 1) output[1][lane] = address >> 32;
  }
}

void read_rank(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for (const uint32_t lane : Each(lanes)) {
    uint32_t address = warp.row(instruction.input(0))[lane];
    warp.row(instruction.output())[lane] = warp.block().resolve(address).rank();
  }
}

void define_mapa(Decoder& decoder) {
  decoder.accept("shared::cluster");
  const Type type = decoder.type({Type::kU32, Type::kU64});
  decoder.emit(map_address, {decoder.output(0, type)},
               {decoder.input(1, type), decoder.input(2, Type::kU32)});
}

void define_getctarank(Decoder& decoder) {
  decoder.accept("shared::cluster");
  const Type type = decoder.type({Type::kU32, Type::kU64});
  decoder.emit(read_rank, {decoder.output(0, Type::kU32)}, {decoder.input(1, type)});
}

constexpr InstructionDef kInstructions[] = {{"mapa", define_mapa},
                                            {"getctarank", define_getctarank}};

}  // namespace

Family cluster_instructions() { return kInstructions; }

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
