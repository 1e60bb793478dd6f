// Follows undefined bits through the instructions that compute. None of this runs for an
// instruction whose operands are all defined.
#include <algorithm>
#include <utility>

#include "check/sim/executor.hpp"
#include "check/sim/undefined_bits.hpp"
#include "check/sim/warp.hpp"

namespace smemkit::sim {

[[gnu::noinline]] bool Warp::find_undefined_operand(const Instruction& instruction) const {
  return std::ranges::any_of(instruction.operands, [&](const Operand& operand) {
    return find_undefined_lanes(operand) != 0;
  });
}

LaneMask Warp::find_undefined_lanes(const Operand& operand) const {
  if (!operand.is_register()) return 0;
  LaneMask lanes = 0;
  for (uint32_t i = 0; i < operand.rows; ++i)
    lanes |= registers_.undefined_lanes(register_row(operand) + i);
  if (operand.bits < 32) {
    for (const uint32_t lane : Each(lanes))
      if (undefined(operand, lane).bits == 0) lanes &= ~lane_bit(lane);
  }
  return lanes;
}

Undefined Warp::undefined(const Operand& operand, uint32_t lane) const {
  for (uint32_t i = 0; operand.is_register() && i < operand.rows; ++i) {
    Undefined found = registers_.undefined(register_row(operand) + i, lane);
    found.bits &= low_bits(operand.bits);
    if (found.bits != 0) return found;
  }
  return {};
}

Partial Warp::partial(const Operand& operand, uint32_t lane) const {
  const uint64_t used = operand.rows > 1 ? ~uint64_t{0} : low_bits(operand.bits);
  uint64_t undefined = 0;
  for (uint32_t i = 0; operand.is_register() && i < operand.rows; ++i)
    undefined |= uint64_t{registers_.undefined(register_row(operand) + i, lane).bits} << 32 * i;
  return {value(operand, lane) & used, undefined & used};
}

void Warp::set_undefined(const Operand& operand, uint32_t lane, const Undefined& undefined) {
  for (uint32_t i = 0; i < operand.rows; ++i)
    registers_.set_undefined(register_row(operand) + i, lane, undefined);
}

void Warp::report_undefined(const Instruction& instruction, const Operand& operand, LaneMask lanes,
                            UndefinedUse::Use use) {
  lanes &= undefined_lanes(operand);
  const Origin origin =
      computed(undefined(operand, first_lane(lanes)).origin, instruction, first_lane(lanes));
  executor_->notify(&Observer::on_undefined_use,
                    UndefinedUse{culprits(instruction, lanes), use, origin});
  define(operand, lanes);
}

// An instruction that only rearranges bits does the same to their undefinedness, so it is run on
// that. Returns a row for each row of the outputs.
std::array<Row, 4> Warp::moved_bits(const Instruction& instruction, LaneMask lanes) {
  thread_local Instruction shadow;
  shadow = instruction;
  banks_[static_cast<size_t>(Bank::kUndefinedBits)] = registers_.undefined_bits();
  uint32_t next_row = 0;
  for (size_t i = 0; i < size_t{shadow.output_count} + shadow.moved_inputs; ++i) {
    Operand& operand = shadow.operands[i];
    if (!operand.is_register()) {
      operand.row = 0;
      continue;
    }
    operand.row = i < shadow.output_count ? std::exchange(next_row, next_row + operand.rows)
                                          : register_row(operand);
    operand.bank = Bank::kUndefinedBits;
  }
  // The scratch rows, which hold nothing while an instruction computes, take the result.
  std::array<Row, 4> bits;
  Row* const scratch = registers_.undefined_bits();
  std::copy_n(scratch, next_row, bits.begin());
  shadow.run(*this, shadow, lanes);
  std::swap_ranges(scratch, scratch + next_row, bits.begin());
  return bits;
}

// Of several undefined inputs, one that is no padding is to blame.
Origin Warp::origin_of_result(const Instruction& instruction, uint32_t lane,
                              bool is_spoiled) const {
  const Dataflow dataflow = instruction.dataflow;
  std::span<const Operand> sources = instruction.inputs();
  bool is_copy = !is_spoiled && (dataflow == Dataflow::kMove || dataflow == Dataflow::kAnd ||
                                 dataflow == Dataflow::kOr);
  if (dataflow == Dataflow::kSelect) {
    const Partial predicate = partial(sources[2], lane);
    is_copy = predicate.undefined == 0;
    sources = sources.subspan(!is_copy ? 2 : predicate.value != 0 ? 0 : 1, 1);
  }
  Origin origin;
  for (const Operand& source : sources) {
    const Undefined found = undefined(source, lane);
    if (found.bits == 0) continue;
    origin = found.origin;
    if (!origin.is_padding) break;
  }
  return is_copy ? origin : computed(origin, instruction, lane);
}

[[gnu::noinline]] void Warp::run_with_undefined(const Instruction& instruction, LaneMask lanes) {
  if (instruction.dataflow == Dataflow::kCustom) return instruction.run(*this, instruction, lanes);

  // `spoiled` lanes lose their whole result; the other `affected` ones may lose some bits.
  const bool moves = instruction.dataflow == Dataflow::kMove, has_rule = has_bit_rule(instruction);
  LaneMask affected = 0, spoiled = 0;
  const std::span<const Operand> inputs = instruction.inputs();
  for (size_t i = 0; i < inputs.size(); ++i) {
    const LaneMask undefined = find_undefined_lanes(inputs[i]) & lanes;
    affected |= undefined;
    if (moves ? i >= instruction.moved_inputs : !has_rule) spoiled |= undefined;
  }
  if (affected == 0) {
    instruction.run(*this, instruction, lanes);
    for (const Operand& output : instruction.outputs()) define(output, lanes);
    return;
  }

  std::array<Origin, kWarpSize> origins;
  std::array<Row, 4> bits{};
  if (moves && affected != spoiled) bits = moved_bits(instruction, lanes);
  for (const uint32_t lane : Each(affected)) {
    origins[lane] = origin_of_result(instruction, lane, has_lane(spoiled, lane));
    if (!has_rule) continue;
    PartialInputs partials;
    for (size_t i = 0; i < inputs.size(); ++i) partials[i] = partial(inputs[i], lane);
    const uint64_t result = undefined_result(instruction, partials);
    bits[0][lane] = result;
    bits[1][lane] = result >> 32;
  }

  instruction.run(*this, instruction, lanes);
  size_t next = 0;
  for (const Operand& output : instruction.outputs()) {
    define(output, lanes & ~affected);
    for (uint32_t word = 0; word < output.rows; ++word, ++next)
      for (const uint32_t lane : Each(affected))
        registers_.set_undefined(register_row(output) + word, lane,
                                 {has_lane(spoiled, lane) ? ~0U : bits[next][lane], origins[lane]});
  }
}

}  // namespace smemkit::sim
