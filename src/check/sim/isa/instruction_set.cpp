#include "check/sim/isa/instruction_set.hpp"

#include <unordered_map>

#include "check/sim/isa/lanewise.hpp"

namespace smemkit::sim::isa {
namespace {

using Table = std::unordered_map<std::string_view, Definition>;

Table table_of(std::initializer_list<Family> families) {
  Table table;
  for (const Family family : families)
    for (const InstructionDef& row : family) table.emplace(row.opcode, row.define);
  return table;
}

}  // namespace

Definition find_definition(std::string_view opcode, bool has_float_type) {
  // Never destroyed: a program may launch kernels from its own destructors.
  static const auto& floats = *new Table(table_of({float_instructions()}));
  static const auto& others = *new Table(
      table_of({integer_instructions(), packed_integer_instructions(), bit_instructions(),
                comparison_instructions(), conversion_instructions(), move_instructions(),
                memory_instructions(), atomic_instructions(), control_instructions(),
                warp_instructions(), matrix_memory_instructions(), matrix_instructions(),
                mbarrier_instructions(), shared_address_instructions(), warpgroup_instructions(),
                tensor_map_instructions(), launch_control_instructions(), stack_instructions()}));
  if (const auto found = floats.find(opcode); has_float_type && found != floats.end())
    return found->second;
  if (const auto found = others.find(opcode); found != others.end()) return found->second;
  return [](Decoder&) { Decoder::refuse(); };
}

void run_per_lane(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Operand& output = instruction.output();
  const std::span<const Operand> inputs = instruction.inputs();
  Arguments arguments{};
  for (const uint32_t lane : Each(lanes)) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      arguments[i] = warp.value(inputs[i], lane);
      if (inputs[i].bits < 32) arguments[i] &= low_bits(inputs[i].bits);
    }
    const uint64_t result = instruction.lane_function(instruction.mode, arguments);
    for (uint32_t word = 0; word < output.rows; ++word)
      warp.rows(output)[word][lane] = result >> 32 * word;
  }
}

Instruction& emit_per_lane(Decoder& decoder, LaneFunction function, const Mode& mode,
                           const Operand& output, const std::vector<Operand>& inputs) {
  Instruction& instruction = decoder.emit(run_per_lane, {output}, inputs);
  instruction.lane_function = function;
  instruction.mode = mode;
  return instruction;
}

std::vector<Operand> all_inputs(Decoder& decoder, std::span<const Type> types) {
  Decoder::require(decoder.operand_count() == types.size() + 1);
  std::vector<Operand> inputs;
  for (const Type type : types) inputs.push_back(decoder.input(inputs.size() + 1, type));
  return inputs;
}

Instruction& define_with(Decoder& decoder, Handler handler, Type result,
                         std::initializer_list<Type> inputs) {
  return decoder.emit(handler, {decoder.output(0, result)}, all_inputs(decoder, inputs));
}

Instruction& define_per_lane(Decoder& decoder, LaneFunction function, const Mode& mode, Type result,
                             const std::vector<Type>& inputs) {
  return emit_per_lane(decoder, function, mode, decoder.output(0, result),
                       all_inputs(decoder, inputs));
}

}  // namespace smemkit::sim::isa
