// mbarrier. The first input is the barrier's address, and the second a count, a phase or a state.
#include "check/sim/mbarrier.hpp"

#include <algorithm>

#include "check/sim/breach.hpp"
#include "check/sim/executor.hpp"
#include "check/sim/isa/instruction_set.hpp"
#include "check/sim/isa/lanewise.hpp"

namespace smemkit::sim::isa {
namespace {

// Bits of an arrival's variant.
constexpr uint8_t kDrops = 1, kExpectsBytes = 2, kMustNotComplete = 4;

// Only arrivals and counts of bytes may go to another block's barrier.
enum Reach : uint8_t { kOwnBlock, kCluster };

// Calls visit(who, place) for the lanes that name each barrier.
template <Reach kReach, class Visit>
void for_each_barrier(Warp& warp, const Instruction& instruction, LaneMask lanes, Visit visit) {
  const Operand& base = instruction.input(0);
  warp.require_defined(instruction, base, lanes, UndefinedUse::Use::kAddress);
  warp.require_defined(instruction, instruction.input(1), lanes, UndefinedUse::Use::kBranch);
  for (const Operand& output : instruction.outputs()) warp.define(output, lanes);
  while (lanes != 0) {
    const uint64_t value = warp.value(base, first_lane(lanes));
    const Culprits who = warp.culprits(instruction, lanes & lanes_equal_to(warp.row(base), value));
    lanes &= ~who.lanes;
    const uint64_t address = generic_address(who, instruction);
    const SharedPlace place = locate_mbarrier(who, address);
    if (kReach == kOwnBlock) require_own_block(who, address);
    visit(who, place);
  }
}

uint32_t argument(const Warp& warp, const Instruction& instruction, uint32_t lane) {
  return warp.row(instruction.input(1))[lane];
}

void initialize(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for_each_barrier<kOwnBlock>(
      warp, instruction, lanes, [&](const Culprits& who, SharedPlace place) {
        MbarrierAccess::initialize(who, place, argument(warp, instruction, first_lane(who.lanes)));
      });
}

void invalidate(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for_each_barrier<kOwnBlock>(warp, instruction, lanes, [](const Culprits& who, SharedPlace place) {
    const MbarrierAccess barrier(who, place);
    barrier.announce(PhaseStep::kTouch);
    barrier.invalidate();
  });
}

// The state that an arrival returns is the phase, with the pending count above it.
void arrive(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto has = [&](uint8_t bit) { return (instruction.mode.variant & bit) != 0; };
  const auto arrivals_of = [&](uint32_t lane) {
    return has(kExpectsBytes) ? 1 : argument(warp, instruction, lane);
  };
  for_each_barrier<kCluster>(warp, instruction, lanes, [&](const Culprits& who, SharedPlace place) {
    const MbarrierAccess barrier(who, place);
    Mbarrier& state = barrier.state();
    int64_t total = 0;
    for (const uint32_t lane : Each(who.lanes)) total += arrivals_of(lane);
    barrier.check_arrivals(total);
    for (bool is_new_phase = true; const uint32_t lane : Each(who.lanes)) {
      if (is_new_phase) barrier.announce(PhaseStep::kArrive, instruction.memory);
      const auto arrivals =
          static_cast<int32_t>(std::min<int64_t>(arrivals_of(lane), state.pending));
      put_lane(warp.rows(instruction.output()), lane,
               uint64_t{static_cast<uint32_t>(state.pending)} << 32 | state.phase);
      if (has(kDrops)) state.expected -= arrivals;
      is_new_phase = barrier.add_pending(
          -arrivals, has(kExpectsBytes) ? argument(warp, instruction, lane) : 0);
      if (is_new_phase && has(kMustNotComplete))
        report({who, Rule::kMbarrierIncomplete, {}, state.changed_at});
    }
  });
}

template <int64_t kSign>
void count_bytes(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for_each_barrier<kCluster>(warp, instruction, lanes, [&](const Culprits& who, SharedPlace place) {
    const MbarrierAccess barrier(who, place);
    barrier.announce(PhaseStep::kTouch);
    for (const uint32_t lane : Each(who.lanes))
      barrier.add_pending(0, kSign * argument(warp, instruction, lane));
  });
}

// The copies have landed already, so their arrival is due at once.
void arrive_after_copies(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for_each_barrier<kOwnBlock>(warp, instruction, lanes,
                              [&](const Culprits& who, SharedPlace place) {
                                const MbarrierAccess barrier(who, place);
                                barrier.announce(PhaseStep::kTrackCopies, instruction.memory);
                                if (argument(warp, instruction, first_lane(who.lanes)) == 0) return;
                                barrier.check_arrivals(count_lanes(who.lanes));
                                for (uint32_t left = count_lanes(who.lanes); left != 0; --left)
                                  barrier.add_pending(-1, 0);
                              });
}

// The variant is 1 for a parity, of which a GPU takes the lowest bit, as it does of a state.
void test_phase(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for_each_barrier<kOwnBlock>(
      warp, instruction, lanes, [&](const Culprits& who, SharedPlace place) {
        const uint32_t phase = MbarrierAccess(who, place).state().phase;
        LaneMask passed = 0;
        for (const uint32_t lane : Each(who.lanes)) {
          const uint32_t given = argument(warp, instruction, lane);
          if (instruction.mode.variant == 0 && phase - given > 1)
            report({{warp, who.site, lane_bit(lane)}, Rule::kMbarrierRecentState, {given, phase}});
          if ((given ^ phase) % 2 != 0) passed |= lane_bit(lane);
        }
        fill(warp.row(instruction.output()), 0, who.lanes);
        fill(warp.row(instruction.output()), ~0U, passed);
        if (passed != 0)
          MbarrierAccess({warp, who.site, passed}, place)
              .announce(PhaseStep::kPass, instruction.memory);
        if (passed != who.lanes)
          warp.note_failed_wait({Awaited::Kind::kMbarrier, place.offset, who.site});
      });
}

// The address is the operand after the outputs.
Instruction& emit_operation(Decoder& decoder, Handler handler, const std::vector<Operand>& outputs,
                            const Operand& amount) {
  MemoryMode mode = accept_barrier_ordering(decoder, Scope::kBlock);
  mode.space = decoder.accept_space();
  Decoder::require(mode.space == Space::kShared || mode.space == Space::kGeneric);
  const Operand address = decoder.address(decoder.operand(outputs.size()), mode);
  Instruction& instruction = decoder.emit(handler, outputs, {address, amount}, Dataflow::kCustom);
  instruction.memory = mode;
  return instruction;
}

void define_arrival(Decoder& decoder, bool drops) {
  const uint8_t variant = (drops ? kDrops : 0) | (decoder.accept("expect_tx") ? kExpectsBytes : 0) |
                          (decoder.accept("noComplete") ? kMustNotComplete : 0);
  const Operand amount =
      decoder.operand_count() > 2 ? decoder.input(2, Type::kU32) : decoder.constant(1);
  emit_operation(decoder, arrive, {decoder.output(0, Type::kB64)}, amount).mode.variant = variant;
}

uint32_t pending_count(uint64_t state) { return state >> 32; }

void define_mbarrier(Decoder& decoder) {
  decoder.expect({"b64"});
  if (const auto arrival = decoder.accept_any({"arrive", "arrive_drop"}))
    return define_arrival(decoder, arrival == 1);
  if (decoder.accept_any({"test_wait", "try_wait"})) {
    decoder.skip_operands(3, "suspendTimeHint");
    const bool takes_parity = decoder.accept("parity");
    emit_operation(decoder, test_phase, {decoder.output(0, Type::kPred)},
                   decoder.input(2, Type::kU32))
        .mode.variant = takes_parity;
  } else if (decoder.accept("pending_count")) {
    Lanewise<pending_count>::define(decoder);
  } else if (decoder.accept("inval")) {
    emit_operation(decoder, invalidate, {}, decoder.constant(0));
  } else {
    constexpr Handler kHandlers[] = {initialize, count_bytes<1>, count_bytes<-1>};
    const Handler handler = kHandlers[decoder.expect_any({"init", "expect_tx", "complete_tx"})];
    emit_operation(decoder, handler, {}, decoder.input(1, Type::kU32));
  }
}

constexpr InstructionDef kInstructions[] = {{"mbarrier", define_mbarrier}};

}  // namespace

Family mbarrier_instructions() { return kInstructions; }

// Without `.noinc` the instruction adds the arrival that it then makes.
void define_copy_arrival(Decoder& decoder) {
  decoder.expect({"arrive", "b64"});
  emit_operation(decoder, arrive_after_copies, {},
                 decoder.constant(decoder.accept("noinc") ? 1 : 0));
}

}  // namespace smemkit::sim::isa
