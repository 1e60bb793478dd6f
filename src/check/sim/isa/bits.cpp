// Logic, shifts and bit fields.
#include <algorithm>
#include <cmath>

#include "check/sim/isa/instruction_set.hpp"
#include "check/sim/isa/lanewise.hpp"
#include "check/sim/isa/operand_checks.hpp"

namespace smemkit::sim::isa {
namespace {

using Pred = As<bool, Type::kPred>;

struct And {
  static constexpr Algebra kAlgebra = Algebra::kAnd;
  static constexpr Dataflow kDataflow = Dataflow::kAnd;
  template <class T>
  static T lane(T a, T b) {
    return a & b;
  }
};

struct Or {
  static constexpr Algebra kAlgebra = Algebra::kOr;
  static constexpr Dataflow kDataflow = Dataflow::kOr;
  template <class T>
  static T lane(T a, T b) {
    return a | b;
  }
};

struct Xor {
  static constexpr Algebra kAlgebra = Algebra::kXor;
  static constexpr Dataflow kDataflow = Dataflow::kXor;
  template <class T>
  static T lane(T a, T b) {
    return a ^ b;
  }
};

struct Not {
  static constexpr Dataflow kDataflow = Dataflow::kXor;
  template <class T>
  static T lane(T a) {
    return a ^ static_cast<T>(-1);
  }
};

struct IsZero {
  template <class T>
  static T lane(T a) {
    return a == 0 ? 1 : 0;
  }
};

// PTX ISA, "shl": a count of the full width or more gives zero (C++ leaves it undefined).
struct Shl {
  static constexpr Algebra kAlgebra = Algebra::kShl;
  static constexpr Dataflow kDataflow = Dataflow::kMove;
  template <class T>
  static T lane(T value, uint32_t count) {
    const T shifted = value << count % kBits<T>;
    return count < kBits<T> ? shifted : 0;
  }
};

struct Shr {
  static constexpr Dataflow kDataflow = Dataflow::kMove;
  template <class T>
  static T lane(T value, uint32_t count) {
    const T shifted = value >> std::min(count, kBits<T> - 1);
    return std::is_signed_v<T> || count < kBits<T> ? shifted : 0;
  }
};

struct PopCount {
  template <class T>
  static uint32_t lane(T a) {
    return std::popcount(a);
  }
};

struct LeadingZeros {
  template <class T>
  static uint32_t lane(T a) {
    return std::countl_zero(a);
  }
};

// Bit 3 of a selector asks for the byte's sign in all its bits.
uint32_t permute(uint32_t a, uint32_t b, uint32_t selectors) {
  uint32_t result = 0;
  for (uint32_t i = 0; i < 4; ++i, selectors >>= 4) {
    const uint32_t byte = ((selectors & 4) != 0 ? b : a) >> 8 * (selectors & 3) & 0xFF;
    result |= ((selectors & 8) != 0 ? (byte >> 7) * 0xFF : byte) << 8 * i;
  }
  return result;
}

uint64_t permute_by_mode(const Mode& mode, const Arguments& x) {
  static constexpr uint32_t kSelectors[][4] = {
      {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
      {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
      {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
  return permute(x[0], x[1], kSelectors[mode.variant][x[2] & 3]);
}

uint32_t width_of(const Mode& mode) { return 8 * ptx::size_bytes(mode.type); }
uint64_t field_mask(uint64_t length) {
  return length < 64 ? (uint64_t{1} << length) - 1 : ~uint64_t{0};
}
// `.clamp` is kept in Mode::saturate.
uint32_t bit_count(const Mode& mode, uint64_t count) {
  return mode.saturate ? std::min<uint64_t>(count, 32) : count % 32;
}

uint64_t reverse(const Mode& mode, const Arguments& x) {
  uint64_t result = 0;
  for (uint32_t bit = 0; bit < width_of(mode); ++bit) result = result << 1 | (x[0] >> bit & 1);
  return result;
}

uint64_t find_top_bit(const Mode& mode, const Arguments& x) {
  const Wide value = integer_value(mode.type, x[0]);
  const uint32_t length = std::bit_width(static_cast<uint64_t>(value < 0 ? ~value : value));
  if (length == 0) return ~0U;
  return mode.variant != 0 ? width_of(mode) - length : length - 1;
}

uint64_t find_nth_bit(const Mode&, const Arguments& x) {
  const auto offset = static_cast<int32_t>(x[2]);
  if (offset == 0) return x[1] < 32 && (x[0] >> x[1] & 1) != 0 ? x[1] : ~0U;
  int64_t left = std::abs(int64_t{offset});
  for (uint64_t bit = x[1]; bit < 32; bit += offset > 0 ? 1 : -1)
    if ((x[0] >> bit & 1) != 0 && --left == 0) return bit;
  return ~0U;
}

uint64_t extract_field(const Mode& mode, const Arguments& x) {
  // The H100 ignores all but a count's low byte only for 32-bit types.
  const uint64_t counted = width_of(mode) == 32 ? 0xFF : ~0U;
  const uint64_t start = std::min<uint64_t>(x[1] & counted, 64),
                 length = std::min<uint64_t>(x[2] & counted, 64);
  if (length == 0) return 0;
  const uint64_t field = (integer_value(mode.type, x[0]) >> start) & field_mask(length);
  const bool is_negative = ptx::is_signed(mode.type) && (field >> (length - 1) & 1) != 0;
  return is_negative ? field | ~field_mask(length) : field;
}

uint64_t insert_field(const Mode&, const Arguments& x) {
  const uint64_t start = x[2] & 0xFF;
  if (start >= 64) return x[1];
  const uint64_t mask = field_mask(x[3] & 0xFF) << start;
  return (x[1] & ~mask) | (x[0] << start & mask);
}

uint64_t make_mask(const Mode& mode, const Arguments& x) {
  return field_mask(bit_count(mode, x[1])) << bit_count(mode, x[0]);
}

uint64_t extend_field(const Mode& mode, const Arguments& x) {
  return extract_field(mode, {x[0], 0, bit_count(mode, x[1])});
}

template <bool kLeft, bool kClamp>
uint32_t funnel_shift(uint32_t low, uint32_t high, uint32_t count) {
  const uint64_t both = uint64_t{high} << 32 | low;
  count = kClamp ? std::min(count, 32U) : count % 32;
  return kLeft ? both << count >> 32 : both >> count;
}

uint64_t look_up(const Mode&, const Arguments& x) {
  uint64_t result = 0;
  for (const uint32_t row : Each(x[3] & 0xFF))
    result |= ((row & 4) != 0 ? x[0] : ~x[0]) & ((row & 2) != 0 ? x[1] : ~x[1]) &
              ((row & 1) != 0 ? x[2] : ~x[2]);
  return result;
}

void moves(Instruction& instruction, uint8_t inputs) {
  instruction.dataflow = Dataflow::kMove;
  instruction.moved_inputs = inputs;
}

// The first `typed` inputs have the instruction's type, and the others are 32-bit counts.
Instruction& define_field(Decoder& decoder, LaneFunction function, size_t typed, size_t counts) {
  const Mode mode{.type = decoder.type(), .saturate = decoder.accept_any({"wrap", "clamp"}) == 1};
  std::vector<Type> inputs(typed + counts, Type::kU32);
  std::fill_n(inputs.begin(), typed, mode.type);
  return define_per_lane(decoder, function, mode, mode.type, inputs);
}

void define_fns(Decoder& decoder) {
  at_most(decoder, decoder.input(2, Type::kU32), 31, Rule::kBitPosition);
  define_field(decoder, find_nth_bit, 1, 2);
}

void define_bfind(Decoder& decoder) {
  const Mode mode{.type = decoder.type(), .variant = decoder.accept("shiftamt")};
  define_per_lane(decoder, find_top_bit, mode, Type::kU32, {mode.type});
}

void define_shf(Decoder& decoder) {
  decoder.expect({"b32"});
  constexpr Instruction& (*kVariants[2][2])(Decoder&) = {
      {Lanewise<funnel_shift<false, false>>::define, Lanewise<funnel_shift<false, true>>::define},
      {Lanewise<funnel_shift<true, false>>::define, Lanewise<funnel_shift<true, true>>::define}};
  moves(kVariants[decoder.expect_any({"r", "l"})][decoder.expect_any({"wrap", "clamp"})](decoder),
        2);
}

void define_prmt(Decoder& decoder) {
  const Type type = decoder.type({Type::kB32});
  const auto variant = decoder.accept_any({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
  moves(variant ? define_per_lane(decoder, permute_by_mode, {.variant = *variant}, type,
                                  {type, type, type})
                : Lanewise<permute>::define(decoder),
        2);
}

constexpr InstructionDef kInstructions[] = {
    {"and", lanewise<And, Pred, B16, B32, B64>},
    {"or", lanewise<Or, Pred, B16, B32, B64>},
    {"xor", lanewise<Xor, Pred, B16, B32, B64>},
    {"not", lanewise<Not, Pred, B16, B32, B64>},
    {"cnot", lanewise<IsZero, B16, B32, B64>},
    {"shl", lanewise<Shl, B16, B32, B64>},
    {"shr", lanewise<Shr, U16, S16, U32, S32, U64, S64>},
    {"popc", lanewise<PopCount, B32, B64>},
    {"clz", lanewise<LeadingZeros, B32, B64>},
    {"shf", define_shf},
    {"prmt", define_prmt},
    {"bfind", define_bfind},
    {"brev", [](Decoder& d) { moves(define_field(d, reverse, 1, 0), 1); }},
    {"bfe", [](Decoder& d) { moves(define_field(d, extract_field, 1, 2), 1); }},
    {"bfi", [](Decoder& d) { moves(define_field(d, insert_field, 2, 2), 2); }},
    {"szext", [](Decoder& d) { moves(define_field(d, extend_field, 1, 1), 1); }},
    {"bmsk", [](Decoder& d) { define_field(d, make_mask, 0, 2); }},
    {"fns", define_fns},
    {"lop3", [](Decoder& d) { define_field(d, look_up, 3, 1).dataflow = Dataflow::kTable; }},
};

}  // namespace

Family bit_instructions() { return kInstructions; }

Operand negate(Decoder& decoder, const Operand& predicate) {
  const Operand result = decoder.temporary(Type::kPred);
  emit_lanewise<Not::lane<bool>>(decoder, result, {predicate});
  return result;
}

}  // namespace smemkit::sim::isa
