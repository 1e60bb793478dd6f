// alloca, stacksave and stackrestore. What they save is the number of a thread's dynamic arrays.
#include <algorithm>
#include <bit>

#include "check/sim/breach.hpp"
#include "check/sim/executor.hpp"
#include "check/sim/isa/instruction_set.hpp"
#include "check/sim/isa/lanewise.hpp"

namespace smemkit::sim::isa {
namespace {

void put_result(Warp& warp, const Instruction& instruction, uint32_t lane, uint32_t value) {
  const Operand& output = instruction.output();
  warp.define(output, lane_bit(lane));
  for (uint32_t word = 0; word < output.rows; ++word)
    warp.rows(output)[word][lane] = word == 0 ? value : 0;
}

// The target is the alignment.
void allocate(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  warp.require_defined(instruction, instruction.input(0), lanes, UndefinedUse::Use::kAddress);
  const uint32_t room = warp.executor().frames().dynamic_bytes();
  for (const uint32_t lane : Each(lanes)) {
    std::vector<DynamicArray>& arrays = warp.dynamic_arrays(lane);
    const uint32_t end = arrays.empty() ? 0 : arrays.back().slot.offset + arrays.back().slot.size;
    const uint64_t start = round_up(end, instruction.target);
    const uint64_t bytes = warp.value(instruction.input(0), lane);
    if (bytes > room || start + bytes > room)
      report_and_stop({warp.culprits(instruction, lane_bit(lane)),
                       Rule::kStackRoom,
                       {static_cast<int64_t>(start + bytes), room}});
    const uint32_t tag = arrays.size() < kDynamicTags ? kMaxLocalTag + 1 + arrays.size() : 0;
    arrays.push_back(
        {{static_cast<uint32_t>(start), static_cast<uint32_t>(bytes)}, warp.frame().depth});
    for (uint32_t row = start / 4; row < (start + bytes + 3) / 4; ++row)
      warp.locals().clear(row, lane_bit(lane));
    put_result(warp, instruction, lane, start + (tag << kLocalTagShift));
  }
}

void save(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for (const uint32_t lane : Each(lanes))
    put_result(warp, instruction, lane, warp.dynamic_arrays(lane).size());
}

void restore(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  warp.require_defined(instruction, instruction.input(0), lanes, UndefinedUse::Use::kAddress);
  for (const uint32_t lane : Each(lanes)) {
    std::vector<DynamicArray>& arrays = warp.dynamic_arrays(lane);
    arrays.resize(std::min<size_t>(arrays.size(), warp.row(instruction.input(0))[lane]));
  }
}

Type accept_address_type(Decoder& decoder) { return decoder.type({Type::kU32, Type::kU64}); }

void define_alloca(Decoder& decoder) {
  constexpr uint64_t kLeastAlignment = 8;
  const Type type = accept_address_type(decoder);
  const uint64_t alignment = decoder.operand_count() > 2 ? decoder.integer(2) : kLeastAlignment;
  Decoder::require(std::has_single_bit(alignment) && alignment <= kMaxLocalBytes);
  decoder.emit(allocate, {decoder.output(0, type)}, {decoder.input(1, type)}, Dataflow::kCustom)
      .target = std::max(alignment, kLeastAlignment);
  decoder.program().has_dynamic_arrays = true;
}

void define_stacksave(Decoder& decoder) {
  decoder.emit(save, {decoder.output(0, accept_address_type(decoder))}, {}, Dataflow::kCustom);
}

void define_stackrestore(Decoder& decoder) {
  decoder.emit(restore, {}, {decoder.input(0, accept_address_type(decoder))}, Dataflow::kCustom);
}

constexpr InstructionDef kStackInstructions[] = {{"alloca", define_alloca},
                                                 {"stacksave", define_stacksave},
                                                 {"stackrestore", define_stackrestore}};

}  // namespace

Family stack_instructions() { return kStackInstructions; }

}  // namespace smemkit::sim::isa
