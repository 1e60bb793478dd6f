// Integer arithmetic.
#include <algorithm>

#include "check/sim/isa/instruction_set.hpp"
#include "check/sim/isa/lanewise.hpp"

namespace smemkit::sim::isa {
namespace {

// Wraps around, where C++ would promote 16-bit operands to a signed int that may overflow.
template <class T>
using Wrapping = std::common_type_t<T, unsigned>;

template <class T>
using Twice =
    std::conditional_t<std::is_signed_v<T>, std::conditional_t<sizeof(T) == 2, int32_t, int64_t>,
                       std::conditional_t<sizeof(T) == 2, uint32_t, uint64_t>>;

struct Add {
  static constexpr Algebra kAlgebra = Algebra::kAdd;
  template <class T>
  static T lane(T a, T b) {
    return a + b;
  }
};

struct Sub {
  static constexpr Algebra kAlgebra = Algebra::kSub;
  template <class T>
  static T lane(T a, T b) {
    return a - b;
  }
};

// Addresses make this the commonest 64-bit instruction, and it is faster on the halves as they lie.
void add_halves(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Row *const a = warp.rows(instruction.input(0)), *const b = warp.rows(instruction.input(1));
  Row low, high;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    low[lane] = a[0][lane] + b[0][lane];
    high[lane] = a[1][lane] + b[1][lane] + (low[lane] < a[0][lane] ? 1 : 0);
  }
  blend(warp.rows(instruction.output())[0], low, lanes);
  blend(warp.rows(instruction.output())[1], high, lanes);
}

struct Neg {
  template <class T>
  static T lane(T a) {
    return -a;
  }
};

struct Abs {
  template <class T>
  static T lane(T a) {
    return a < 0 ? -static_cast<std::make_unsigned_t<T>>(a) : a;
  }
};

struct MulLow {
  static constexpr Algebra kAlgebra = Algebra::kMul;
  template <class T>
  static T lane(T a, T b) {
    return Wrapping<T>{a} * b;
  }
};

struct MulWide {
  static constexpr Algebra kAlgebra = Algebra::kMul;
  template <class T>
  static Twice<T> lane(T a, T b) {
    return Twice<T>{a} * b;
  }
};

struct MulHigh {
  template <class T>
  static T lane(T a, T b) {
    if constexpr (sizeof(T) < 8) {
      return MulWide::lane(a, b) >> kBits<T>;
    } else {
      __extension__ using Unsigned = unsigned __int128;
      return static_cast<Unsigned>(a) * static_cast<Unsigned>(b) >> 64;
    }
  }
};

struct MadLow {
  static constexpr Algebra kAlgebra = Algebra::kMad;
  template <class T>
  static T lane(T a, T b, T c) {
    return Wrapping<T>{a} * b + c;
  }
};

struct MadWide {
  static constexpr Algebra kAlgebra = Algebra::kMad;
  template <class T, class Sum = std::make_unsigned_t<Twice<T>>>
  static Sum lane(T a, T b, Sum c) {
    return MulWide::lane(a, b) + c;
  }
};

// PTX leaves division by zero unspecified; the H100 gives all ones, for the remainder too.
struct Div {
  template <class T>
  static T lane(T a, T b) {
    if (b == 0) return static_cast<T>(-1);
    if (std::is_signed_v<T> && b == static_cast<T>(-1))
      return -static_cast<std::make_unsigned_t<T>>(a);
    return a / b;
  }
};

struct Rem {
  template <class T>
  static T lane(T a, T b) {
    if (b == 0) return static_cast<T>(-1);
    return std::is_signed_v<T> && b == static_cast<T>(-1) ? 0 : a % b;
  }
};

struct Min {
  static constexpr Algebra kAlgebra = Algebra::kPick;
  template <class T>
  static T lane(T a, T b) {
    return a < b ? a : b;
  }
};

struct Max {
  static constexpr Algebra kAlgebra = Algebra::kPick;
  template <class T>
  static T lane(T a, T b) {
    return a > b ? a : b;
  }
};

// The rarer forms.
enum Operation : uint8_t { kAdd, kSub, kMin, kMax, kMadLow, kMadHigh, kMad24Low, kMad24High, kSad };

// Before it is wrapped or saturated.
Wide exact_result(Operation operation, Type type, const Arguments& x) {
  const Wide a = integer_value(type, x[0]), b = integer_value(type, x[1]);
  const Wide c = integer_value(type, x[2]);
  const auto low_24_bits = [&](uint64_t bits) { return integer_value(type, bits << 8) >> 8; };
  Wide product = 0;
  switch (operation) {
    case kAdd:
      return a + b;
    case kSub:
      return a - b;
    case kMin:
      return std::min(a, b);
    case kMax:
      return std::max(a, b);
    case kSad:
      return std::max(a, b) - std::min(a, b) + c;
    case kMad24Low:
    case kMad24High:
      product = low_24_bits(x[0]) * low_24_bits(x[1]) >> (operation == kMad24High ? 16 : 0);
      break;
    default:
      __builtin_mul_overflow(a, b, &product);
      if (operation == kMadHigh) product >>= 8 * ptx::size_bytes(type);
  }
  return integer_value(type, product) + c;
}

uint64_t general(const Mode& mode, const Arguments& x) {
  const Type type = ptx::element_type(mode.type);
  const auto half = [&](uint32_t shift) -> uint64_t {
    Wide result = exact_result(Operation{mode.variant}, type, {x[0] >> shift, x[1] >> shift, x[2]});
    if (mode.relu) result = std::max<Wide>(result, 0);
    return mode.saturate ? clamp_to(type, result) : result;
  };
  return ptx::is_packed(mode.type) ? (half(0) & 0xFFFF) | half(16) << 16 : half(0);
}

void define_general(Decoder& decoder, Operation operation, size_t inputs) {
  const Mode mode{.type = decoder.type(),
                  .variant = operation,
                  .saturate = decoder.accept("sat"),
                  .relu = decoder.accept("relu")};
  define_per_lane(decoder, general, mode, mode.type, std::vector(inputs, mode.type));
}

// The fourth argument is the carry. As on the GPU, a subtraction's flag is set when it does not
// borrow.
Wide carried_sum(const Mode& mode, const Arguments& x) {
  const Type bits = ptx::size_bytes(mode.type) == 4 ? Type::kB32 : Type::kB64;
  if (mode.variant == kAdd) return Wide{x[0]} + x[1] + x[3];
  if (mode.variant == kSub) return x[0] + integer_value(bits, ~x[1]) + x[3];
  return integer_value(bits, exact_result(Operation{mode.variant}, mode.type, {x[0], x[1]})) +
         x[2] + x[3];
}

void define_carrying(Decoder& decoder, Operation operation, bool reads_carry, bool writes_carry) {
  const Mode mode{.type = decoder.type({Type::kU32, Type::kS32, Type::kU64, Type::kS64}),
                  .variant = operation};
  std::vector<Operand> inputs =
      all_inputs(decoder, std::vector(operation >= kMadLow ? 3 : 2, mode.type));
  inputs.resize(3, decoder.constant(0));
  inputs.push_back(reads_carry ? decoder.carry_flag()
                               : decoder.constant(operation == kSub ? 1 : 0));
  const Operand sum = decoder.temporary(mode.type);
  emit_per_lane(
      decoder, [](const Mode& m, const Arguments& x) -> uint64_t { return carried_sum(m, x); },
      mode, sum, inputs);
  if (writes_carry)
    emit_per_lane(
        decoder,
        [](const Mode& m, const Arguments& x) -> uint64_t {
          return carried_sum(m, x) >> 8 * ptx::size_bytes(m.type);
        },
        mode, decoder.carry_flag(), inputs);
  emit_copy(decoder, decoder.output(0, mode.type), sum, mode.type);
}

bool is_plain(const Decoder& decoder) {
  return decoder.modifiers_left() == 1 && decoder.peek_type() &&
         !ptx::is_packed(decoder.peek_type().value_or(Type::kB32));
}

template <class Op, Operation kOperation>
void define_additive(Decoder& decoder) {
  if (decoder.accept("cc")) return define_carrying(decoder, kOperation, false, true);
  if (!is_plain(decoder)) return define_general(decoder, kOperation, 2);
  if (kOperation != kAdd || !B64::accepts(decoder.peek_type().value_or(Type::kB32)))
    return lanewise<Op, B16, B32, B64>(decoder);
  const Type type = decoder.type();
  define_with(decoder, vectorized<&add_halves>(), type, {type, type}).algebra = Algebra::kAdd;
}

template <class Op, Operation kOperation>
void define_extreme(Decoder& decoder) {
  if (!is_plain(decoder)) return define_general(decoder, kOperation, 2);
  lanewise<Op, U16, S16, U32, S32, U64, S64>(decoder);
}

void define_mul(Decoder& decoder) {
  if (decoder.accept("wide")) return lanewise<MulWide, U16, S16, U32, S32>(decoder);
  if (decoder.accept("hi")) return lanewise<MulHigh, U16, S16, U32, S32, U64, S64>(decoder);
  decoder.expect({"lo"});
  lanewise<MulLow, B16, B32, B64>(decoder);
}

Operation product_half(Decoder& decoder, Operation low) {
  return static_cast<Operation>(low + decoder.expect_any({"lo", "hi"}));
}

void define_mad(Decoder& decoder) {
  if (decoder.accept("wide")) return lanewise<MadWide, U16, S16, U32, S32>(decoder);
  const Operation operation = product_half(decoder, kMadLow);
  if (decoder.accept("cc")) return define_carrying(decoder, operation, false, true);
  if (operation == kMadHigh) return define_general(decoder, operation, 3);
  lanewise<MadLow, B16, B32, B64>(decoder);
}

constexpr InstructionDef kInstructions[] = {
    {"add", define_additive<Add, kAdd>},
    {"sub", define_additive<Sub, kSub>},
    {"mul", define_mul},
    {"mad", define_mad},
    {"div", lanewise<Div, U16, S16, U32, S32, U64, S64>},
    {"rem", lanewise<Rem, U16, S16, U32, S32, U64, S64>},
    {"neg", lanewise<Neg, B16, B32, B64>},
    {"abs", lanewise<Abs, S16, S32, S64>},
    {"min", define_extreme<Min, kMin>},
    {"max", define_extreme<Max, kMax>},
    {"sad", [](Decoder& d) { define_general(d, kSad, 3); }},
    {"mul24", [](Decoder& d) { define_general(d, product_half(d, kMad24Low), 2); }},
    {"mad24", [](Decoder& d) { define_general(d, product_half(d, kMad24Low), 3); }},
    {"addc", [](Decoder& d) { define_carrying(d, kAdd, true, d.accept("cc")); }},
    {"subc", [](Decoder& d) { define_carrying(d, kSub, true, d.accept("cc")); }},
    {"madc",
     [](Decoder& d) { define_carrying(d, product_half(d, kMadLow), true, d.accept("cc")); }},
};

}  // namespace

Family integer_instructions() { return kInstructions; }

}  // namespace smemkit::sim::isa
