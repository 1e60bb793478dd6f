// Follows undefined bits through the instructions that compute. None of this runs while a warp's
// registers are all defined.
#include <algorithm>
#include <utility>

#include "check/sim/executor.hpp"
#include "check/sim/warp.hpp"

namespace smemkit::sim {
namespace {

// Which bits of `a & b` or `a | b` are undefined.
uint32_t logic_bits(Dataflow dataflow, uint32_t a, uint32_t a_undefined, uint32_t b,
                    uint32_t b_undefined) {
  if (dataflow == Dataflow::kOr) {
    a = ~a;
    b = ~b;
  }
  return (a_undefined | b_undefined) & (a | a_undefined) & (b | b_undefined);
}

// The halves of a packed result that the undefined bits of one input spoil.
uint32_t spoiled_halves(Dataflow dataflow, size_t input, uint32_t undefined) {
  constexpr uint32_t kLower = 0xffff, kUpper = ~kLower;
  if (dataflow == Dataflow::kPair) return undefined == 0 ? 0 : input == 0 ? kUpper : kLower;
  return ((undefined & kLower) != 0 ? kLower : 0) | ((undefined & kUpper) != 0 ? kUpper : 0);
}

}  // namespace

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

void Warp::set_undefined(const Operand& operand, uint32_t lane, const Undefined& undefined) {
  for (uint32_t i = 0; i < operand.rows; ++i)
    registers_.set_undefined(register_row(operand) + i, lane, undefined);
}

void Warp::report_undefined(const Instruction& instruction, const Operand& operand, LaneMask lanes,
                            UndefinedUse::Use use) {
  lanes &= undefined_lanes(operand);
  executor_->notify(&Observer::on_undefined_use,
                    UndefinedUse{culprits(instruction, lanes), use,
                                 undefined(operand, first_lane(lanes)).origin});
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

void Warp::run_with_undefined(const Instruction& instruction, LaneMask lanes) {
  const Dataflow dataflow = instruction.dataflow;
  if (dataflow == Dataflow::kCustom) return instruction.run(*this, instruction, lanes);

  // `spoiled` lanes lose their whole result; the other `affected` ones lose only some bits.
  LaneMask affected = 0, spoiled = 0;
  const std::span<const Operand> inputs = instruction.inputs();
  for (size_t i = 0; i < inputs.size(); ++i) {
    const LaneMask undefined = find_undefined_lanes(inputs[i]) & lanes;
    affected |= undefined;
    if (dataflow == Dataflow::kMix || (dataflow == Dataflow::kSelect && i == 2) ||
        (dataflow == Dataflow::kMove && i >= instruction.moved_inputs))
      spoiled |= undefined;
  }
  if (affected == 0) {
    instruction.run(*this, instruction, lanes);
    for (const Operand& output : instruction.outputs()) define(output, lanes);
    return;
  }

  std::array<Origin, kWarpSize> origins;
  std::array<Row, 4> bits{};
  if (dataflow == Dataflow::kMove && affected != spoiled) bits = moved_bits(instruction, lanes);
  const auto bits_of = [&](const Operand& operand, uint32_t word, uint32_t lane) {
    return operand.is_register() ? registers_.undefined(register_row(operand) + word, lane).bits
                                 : 0;
  };
  for (const uint32_t lane : Each(affected)) {
    std::span<const Operand> sources = inputs;
    if (dataflow == Dataflow::kSelect)
      sources = inputs.subspan(has_lane(spoiled, lane) ? 2 : row(inputs[2])[lane] != 0 ? 0 : 1, 1);
    for (const Operand& source : sources) {
      const Undefined found = undefined(source, lane);
      if (found.bits == 0) continue;
      origins[lane] = found.origin;
      if (!found.origin.is_padding) break;
    }
    if (has_lane(spoiled, lane)) {
      origins[lane].is_padding = false;
    } else if (dataflow == Dataflow::kHalves || dataflow == Dataflow::kPair) {
      origins[lane].is_padding = false;
      for (size_t i = 0; i < inputs.size(); ++i)
        bits[0][lane] |= spoiled_halves(dataflow, i, bits_of(inputs[i], 0, lane));
    } else if (dataflow != Dataflow::kMove) {
      for (uint32_t word = 0; word < instruction.output().rows; ++word)
        bits[word][lane] =
            dataflow == Dataflow::kSelect
                ? bits_of(sources[0], word, lane)
                : logic_bits(dataflow, rows(inputs[0])[word][lane], bits_of(inputs[0], word, lane),
                             rows(inputs[1])[word][lane], bits_of(inputs[1], word, lane));
    }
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
