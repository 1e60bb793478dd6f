#include "check/sim/decode/known_bits.hpp"

#include <algorithm>

namespace smemkit::sim {
namespace {

using Fact = KnownBits::Fact;

Fact fact(uint32_t count, uint32_t value) {
  count = std::min(count, Fact::kMaxCount);
  return {count, value & low_bits(count)};
}

uint32_t trailing_zeros(Fact a) { return std::min<uint32_t>(a.count, std::countr_zero(a.value)); }

Fact add(Fact a, Fact b) { return fact(std::min(a.count, b.count), a.value + b.value); }

Fact multiply(Fact a, Fact b) {
  return fact(std::min(a.count + trailing_zeros(b), b.count + trailing_zeros(a)),
              a.value * b.value);
}

Fact either(Fact a, Fact b) {
  return fact(std::min<uint32_t>(
                  {a.count, b.count, static_cast<uint32_t>(std::countr_zero(a.value ^ b.value))}),
              a.value);
}

Fact bit_and(Fact a, Fact b) {
  const uint32_t in_a = low_bits(a.count), in_b = low_bits(b.count);
  const uint32_t known = (in_a & in_b) | (in_a & ~a.value) | (in_b & ~b.value);
  return fact(std::countr_one(known), a.value & b.value);
}

}  // namespace

// Starts from the hope that a loop keeps what holds on entry, and weakens facts until none changes.
KnownBits::KnownBits(const std::vector<Instruction>& code, uint32_t register_count,
                     const Program& program)
    : program_(program), facts_(register_count), is_written_(register_count) {
  const auto is_ready = [&](const Operand& input) {
    return !input.is_register() || is_written_[input.row];
  };
  for (bool changed = true; changed;) {
    changed = false;
    for (const Instruction& instruction : code) {
      if (instruction.algebra != Algebra::kOther &&
          !std::ranges::all_of(instruction.inputs(), is_ready))
        continue;
      for (const Operand& output : instruction.outputs()) {
        Fact result = result_of(instruction);
        if (is_written_[output.row]) result = either(result, facts_[output.row]);
        changed |= !is_written_[output.row] || result != facts_[output.row];
        facts_[output.row] = result;
        is_written_[output.row] = true;
      }
    }
  }
}

Fact KnownBits::of(const Operand& operand) const {
  if (!operand.is_register()) return fact(Fact::kMaxCount, program_.constants[operand.row][0]);
  return operand.part == 0 ? facts_[operand.row] : Fact{};
}

Fact KnownBits::result_of(const Instruction& instruction) const {
  if (instruction.algebra == Algebra::kOther || instruction.memory.kind != AccessKind::kNone)
    return {};
  const Fact a = of(instruction.input(0));
  if (instruction.algebra == Algebra::kCopy) return a;
  const Operand& second = instruction.input(1);
  const Fact b = of(second);
  switch (instruction.algebra) {
    case Algebra::kAdd:
      return add(a, b);
    case Algebra::kSub:
      return add(a, fact(b.count, -b.value));
    case Algebra::kMul:
      return multiply(a, b);
    case Algebra::kMad:
      return add(multiply(a, b), of(instruction.input(2)));
    case Algebra::kShl:
      if (second.is_register()) return fact(trailing_zeros(a), 0);
      return multiply(
          a, fact(Fact::kMaxCount, 1U << std::min(program_.constants[second.row][0], 31U)));
    case Algebra::kAnd:
      return bit_and(a, b);
    case Algebra::kOr:
      return fact(std::min(a.count, b.count), a.value | b.value);
    case Algebra::kXor:
      return fact(std::min(a.count, b.count), a.value ^ b.value);
    default:
      return either(a, b);
  }
}

}  // namespace smemkit::sim
