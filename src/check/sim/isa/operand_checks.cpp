#include "check/sim/isa/operand_checks.hpp"

#include "check/sim/address_space.hpp"
#include "check/sim/executor.hpp"

namespace smemkit::sim::isa {
namespace {

// An undefined operand is reported as such, by the instruction itself.
LaneMask defined_lanes(const Warp& warp, const Instruction& instruction, LaneMask lanes) {
  return lanes & ~warp.undefined_lanes(instruction.input(0));
}

void check_limit(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Row& values = warp.row(instruction.input(0));
  LaneMask beyond = 0;
  for (const uint32_t lane : Each(defined_lanes(warp, instruction, lanes)))
    if (values[lane] > instruction.target) beyond |= lane_bit(lane);
  if (beyond == 0) return;
  const Breach breach{warp.culprits(instruction, beyond),
                      Rule{instruction.mode.variant},
                      {static_cast<int32_t>(values[first_lane(beyond)]), instruction.target}};
  if (breach.rule == Rule::kBranchIndex) report_and_stop(breach);
  report(breach);
}

bool allows(Rule rule, Space space) {
  if (rule == Rule::kFragmentSpace) return space != Space::kLocal;
  return space == (rule == Rule::kMatrixRowSpace ? Space::kShared : Space::kGlobal);
}

// The target holds the lanes that give addresses.
void check_space(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Rule rule{instruction.mode.variant};
  for (const uint32_t lane : Each(defined_lanes(warp, instruction, lanes & instruction.target))) {
    const Space space = space_of_generic(warp.value(instruction.input(0), lane));
    if (!allows(rule, space))
      report_and_stop(
          {warp.culprits(instruction, lane_bit(lane)), rule, {static_cast<int64_t>(space)}});
  }
}

// The target holds the bytes. The pieces report an address that is wrong even for them.
void check_alignment(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for (const uint32_t lane : Each(defined_lanes(warp, instruction, lanes))) {
    const uint64_t address = warp.value(instruction.input(0), lane) + instruction.memory.offset;
    if (address % instruction.target == 0 || address % instruction.memory.width != 0) continue;
    warp.executor().notify(
        &Observer::on_bad_access,
        BadAccess{warp.culprits(instruction, lane_bit(lane)), BadAccess::Problem::kMisaligned,
                  Space::kGlobal, AccessKind{instruction.mode.variant}, instruction.target,
                  address});
  }
}

void sync_whole_warp(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Culprits who = warp.culprits(instruction, lanes);
  require_whole_warp(who);
  warp.executor().notify(&Observer::on_warp_sync, who);
}

Instruction& emit_check(Decoder& decoder, Handler check, const Operand& operand, auto variant,
                        uint32_t target) {
  Instruction& instruction = decoder.emit(check, {}, {operand}, Dataflow::kCustom);
  instruction.mode.variant = static_cast<uint8_t>(variant);
  instruction.target = target;
  return instruction;
}

}  // namespace

Operand at_most(Decoder& decoder, const Operand& value, uint32_t limit, Rule rule) {
  if (value.is_register() || decoder.program().constants[value.row][0] > limit)
    emit_check(decoder, check_limit, value, rule, limit);
  return value;
}

void emit_space_check(Decoder& decoder, const Operand& base, const MemoryMode& mode, Rule rule,
                      LaneMask lanes) {
  if (mode.space != Space::kGeneric) return Decoder::require(allows(rule, mode.space));
  emit_check(decoder, check_space, base, rule, lanes);
}

void emit_alignment_check(Decoder& decoder, const Operand& base, const MemoryMode& mode,
                          uint32_t bytes) {
  emit_check(decoder, check_alignment, base, mode.kind, bytes).memory = {.width = mode.width,
                                                                         .offset = mode.offset};
}

Instruction& emit_for_whole_warp(Decoder& decoder, Handler handler,
                                 const std::vector<Operand>& outputs, std::vector<Operand> inputs) {
  inputs.push_back(decoder.constant(kAllLanes));
  Instruction& instruction = decoder.emit(handler, outputs, inputs, Dataflow::kCustom);
  instruction.flow = Flow::kCollective;
  instruction.is_aligned = true;
  return instruction;
}

void emit_convergence_check(Decoder& decoder) {
  emit_for_whole_warp(decoder, [](Warp&, const Instruction&, LaneMask) {}, {}, {});
}

void emit_whole_warp_sync(Decoder& decoder) {
  emit_for_whole_warp(decoder, sync_whole_warp, {}, {});
}

}  // namespace smemkit::sim::isa
