#include "check/sim/undefined_bits.hpp"

#include <bit>

#include "check/sim/isa/lanewise.hpp"

namespace smemkit::sim {
namespace {

constexpr uint64_t kAllBits = ~uint64_t{0};

uint64_t all_if(bool condition) { return condition ? kAllBits : 0; }
// A carry may reach any bit above the lowest.
uint64_t upwards(uint64_t bits) { return bits | -bits; }
uint64_t sign_bit(Type type) {
  return ptx::is_signed(type) ? uint64_t{1} << (8 * ptx::size_bytes(type) - 1) : 0;
}

uint64_t of_and(Partial a, Partial b) { return (a.undefined | b.undefined) & a.most() & b.most(); }
uint64_t of_or(Partial a, Partial b) {
  return (a.undefined | b.undefined) & ~a.least() & ~b.least();
}
uint64_t of_either(Partial a, Partial b) { return a.undefined | b.undefined | (a.value ^ b.value); }

uint64_t of_sum(Partial a, Partial b) {
  return a.undefined | b.undefined | ((a.least() + b.least()) ^ (a.most() + b.most()));
}
uint64_t of_difference(Partial a, Partial b) {
  return a.undefined | b.undefined | ((a.least() - b.most()) ^ (a.most() - b.least()));
}

// Compilers pack fields by multiplying them by powers of two.
uint64_t of_product(Type type, Partial a, Partial b) {
  const bool is_shift = b.undefined == 0 && std::has_single_bit(b.value) &&
                        ((a.undefined | b.value) & sign_bit(type)) == 0;
  return is_shift ? a.undefined * b.value : upwards(a.undefined | b.undefined);
}

uint64_t of_choice(Partial a, Partial b, Partial predicate) {
  if (predicate.undefined != 0) return of_either(a, b);
  return predicate.value != 0 ? a.undefined : b.undefined;
}

// Compilers test single bits and fields by comparing whole words.
uint64_t of_comparison(const Mode& mode, Partial a, Partial b) {
  a.value ^= sign_bit(mode.type);
  b.value ^= sign_bit(mode.type);
  const bool may_be_equal = ((a.value ^ b.value) & ~(a.undefined | b.undefined)) == 0;
  const uint32_t possible = (a.least() < b.most() ? isa::kLess : 0) |
                            (may_be_equal ? isa::kEqual : 0) |
                            (a.most() > b.least() ? isa::kGreater : 0);
  return all_if((possible & mode.variant) != 0 && (possible & ~mode.variant) != 0);
}

uint64_t of_table(const Instruction& instruction, const PartialInputs& x) {
  const auto look_up = [&](uint32_t ones) {
    const auto input = [&](uint32_t i) { return has_lane(ones, i) ? x[i].most() : x[i].least(); };
    return instruction.lane_function(instruction.mode, {input(0), input(1), input(2), x[3].value});
  };
  uint64_t bits = 0;
  for (uint32_t ones = 1; ones < 8; ++ones) bits |= look_up(0) ^ look_up(ones);
  return bits;
}

uint64_t spoiled_halves(uint64_t bits) {
  constexpr uint64_t kLower = 0xFFFF, kUpper = kLower << 16;
  return ((bits & kLower) != 0 ? kLower : 0) | ((bits & kUpper) != 0 ? kUpper : 0);
}

uint64_t of_pair(Type type, Partial upper, Partial lower) {
  const uint32_t bits = 4 * ptx::size_bytes(type);
  return (all_if(upper.undefined != 0) & low_bits(bits)) << bits |
         (all_if(lower.undefined != 0) & low_bits(bits));
}

uint64_t by_algebra(const Instruction& instruction, const PartialInputs& x) {
  const uint64_t any = x[0].undefined | x[1].undefined | x[2].undefined;
  switch (instruction.algebra) {
    case Algebra::kAnd:
      return of_and(x[0], x[1]);
    case Algebra::kOr:
      return of_or(x[0], x[1]);
    case Algebra::kXor:
      return any;
    case Algebra::kAdd:
      return of_sum(x[0], x[1]);
    case Algebra::kSub:
      return of_difference(x[0], x[1]);
    case Algebra::kMul:
      return of_product(instruction.mode.type, x[0], x[1]);
    case Algebra::kMad:
      return upwards(of_product(instruction.mode.type, x[0], x[1]) | x[2].undefined);
    default:
      return all_if(any != 0);
  }
}

}  // namespace

bool has_bit_rule(const Instruction& instruction) {
  if (instruction.dataflow == Dataflow::kMix) return instruction.algebra != Algebra::kOther;
  return instruction.dataflow != Dataflow::kMove && instruction.dataflow != Dataflow::kCustom;
}

uint64_t undefined_result(const Instruction& instruction, const PartialInputs& x) {
  switch (instruction.dataflow) {
    case Dataflow::kHalves:
      return spoiled_halves(x[0].undefined | x[1].undefined | x[2].undefined);
    case Dataflow::kPair:
      return of_pair(instruction.mode.type, x[0], x[1]);
    case Dataflow::kAnd:
      return of_and(x[0], x[1]);
    case Dataflow::kOr:
      return of_or(x[0], x[1]);
    case Dataflow::kXor:
      return x[0].undefined | x[1].undefined;
    case Dataflow::kTable:
      return of_table(instruction, x);
    case Dataflow::kSelect:
      return of_choice(x[0], x[1], x[2]);
    case Dataflow::kCompare:
      return of_comparison(instruction.mode, x[0], x[1]);
    default:
      return by_algebra(instruction, x);
  }
}

uint64_t undefined_update(const Instruction& atomic, const PartialInputs& x) {
  if (atomic.algebra == Algebra::kCopy) return x[1].undefined;
  if (!atomic.memory.compares) return by_algebra(atomic, x);
  const uint64_t open = x[0].undefined | x[1].undefined;
  if (((x[0].value ^ x[1].value) & ~open) != 0) return x[0].undefined;
  return open != 0 ? of_either(x[0], x[2]) : x[2].undefined;
}

}  // namespace smemkit::sim
