// cvt, between any two types.
#include <algorithm>
#include <cmath>

#include "check/sim/isa/float_format.hpp"
#include "check/sim/isa/instruction_set.hpp"
#include "check/sim/isa/lanewise.hpp"

namespace smemkit::sim::isa {
namespace {

double to_integral(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::kNearest:
      return std::nearbyint(value);
    case Rounding::kZero:
      return std::trunc(value);
    default:
      return rounding == Rounding::kDown ? std::floor(value) : std::ceil(value);
  }
}

// `.ftz` applies to float32 only.
double source_value(const Mode& mode, uint64_t bits) {
  const bool flushes = mode.flush_subnormals && mode.source_type == Type::kF32;
  if (!flushes) return to_double(mode.source_type, bits);
  const double value = to_double(Type::kF32, flush_subnormal(Type::kF32, bits));
  return std::isnan(value) ? to_double(Type::kF32, canonical_nan(Type::kF32)) : value;
}

uint64_t saturate_integer(const Mode& mode, const Arguments& x) {
  return clamp_to(mode.type, integer_value(mode.source_type, x[0]));
}

uint64_t integer_to_float(const Mode& mode, const Arguments& x) {
  const Wide exact = integer_value(mode.source_type, x[0]);
  const auto nearest = static_cast<double>(exact);
  const auto error = static_cast<double>(exact - static_cast<Wide>(nearest));
  if (mode.type != Type::kF64) return finish(mode, mode.type, round_to_odd(nearest, error));
  const bool goes_down =
      mode.rounding == Rounding::kDown || (mode.rounding == Rounding::kZero && exact > 0);
  const bool overshoots =
      mode.rounding != Rounding::kNearest && (goes_down ? error < 0 : error > 0);
  return finish(mode, mode.type, overshoots ? std::nextafter(nearest, error * 0x1p70) : nearest);
}

// PTX ISA, "cvt": a NaN gives zero, or only the top bit if either type has 64 bits.
uint64_t float_to_integer(const Mode& mode, const Arguments& x) {
  const double value = to_integral(source_value(mode, x[0]), mode.rounding);
  const uint32_t bits = 8 * ptx::size_bytes(mode.type);
  if (!std::isnan(value))
    return clamp_to(mode.type, static_cast<Wide>(std::clamp(value, -0x1p65, 0x1p65)));
  if (bits < 64 && mode.source_type != Type::kF64) return 0;
  return integer_value(mode.type, uint64_t{1} << (bits - 1));
}

uint64_t convert_float(Mode mode, uint64_t bits) {
  double value = source_value(mode, bits);
  if (mode.integral) value = to_integral(value, mode.rounding);
  mode.flush_subnormals &= mode.type == Type::kF32;
  const bool involves_double = mode.type == Type::kF64 || mode.source_type == Type::kF64;
  if (!std::isnan(value) || !involves_double || mode.saturate)
    return finish(mode, mode.type, value);
  // Here a NaN keeps its sign and the top of its payload.
  const uint64_t quiet = std::bit_cast<uint64_t>(value) | uint64_t{1} << 51;
  if (mode.type == Type::kF64) return quiet;
  const uint64_t infinity = to_bits(mode.type, std::copysign(HUGE_VAL, value));
  const int fraction_bits = std::countr_zero(infinity);
  return infinity | quiet << 12 >> (64 - fraction_bits);
}

uint64_t to_scale(const Mode& mode, uint64_t bits) {
  const double value = std::clamp(std::abs(source_value(mode, bits)), 0x1p-127, 0x1p128);
  if (std::isnan(value)) return kNanScale;
  const int exponent = std::ilogb(value);
  const bool goes_up = mode.rounding == Rounding::kUp && value > std::ldexp(1.0, exponent);
  return std::min<uint64_t>(exponent + kScaleBias + (goes_up ? 1 : 0),
                            mode.finite ? kNanScale - 1 : kNanScale);
}

uint64_t convert_element(const Mode& mode, uint64_t bits) {
  if (mode.type == Type::kUe8m0x2) return to_scale(mode, bits);
  if (mode.source_type == Type::kUe8m0x2) return to_bits(mode.type, scale_value(bits));
  return convert_float(mode, bits);
}

bool is_pair(Type type) { return ptx::is_packed(type) || ptx::is_narrow_pair(type); }

// A pair is made from a pair, or from two values of which the first goes in the upper half.
uint64_t float_to_float(const Mode& mode, const Arguments& x) {
  if (!is_pair(mode.type)) return convert_float(mode, x[0]);
  const bool from_pair = is_pair(mode.source_type);
  const uint64_t upper = from_pair ? x[0] >> 4 * ptx::size_bytes(mode.source_type) : x[0];
  const uint64_t lower = x[from_pair ? 0 : 1];
  return convert_element(mode, upper) << 4 * ptx::size_bytes(mode.type) |
         convert_element(mode, lower);
}

// The variant is the bits that it has.
uint64_t narrow_integer(const Mode& mode, const Arguments& x) {
  const int32_t lowest = ptx::is_signed(mode.type) ? -(1 << (mode.variant - 1)) : 0;
  return std::clamp(static_cast<int32_t>(x[0]), lowest, lowest + (1 << mode.variant) - 1);
}

uint32_t join_fields(uint32_t rest, uint32_t upper, uint32_t lower, uint32_t bits) {
  return (rest << bits | (upper & low_bits(bits))) << bits | (lower & low_bits(bits));
}

// Vector loops for the commonest conversions.
template <class To, class From>
To cast(From value) {
  return static_cast<To>(value);
}

int32_t truncate_to_int(float value) {
  const auto within = static_cast<int32_t>(std::abs(value) < 0x1p31F ? value : 0);
  return value >= 0x1p31F ? INT32_MAX : value <= -0x1p31F ? INT32_MIN : within;
}

uint32_t widen_bfloat(uint16_t bfloat) { return uint32_t{bfloat} << 16; }

uint32_t narrow_to_bfloat(uint32_t bits) {
  return (bits & 0x7FFF'FFFF) > 0x7F80'0000 ? 0x7FFF : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

// Adding a half rounds a value that will be subnormal to the half format's last place.
uint32_t narrow_to_half(uint32_t bits) {
  const uint32_t magnitude = bits & 0x7FFF'FFFF;
  const uint32_t subnormal =
      std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) & 0xFFFF;
  const uint32_t normal =
      std::min((magnitude - (112U << 23) + 0xFFF + (bits >> 13 & 1)) >> 13, 0x7C00U);
  const uint32_t rounded = (bits >> 16 & 0x8000) | (magnitude < 113U << 23 ? subnormal : normal);
  return magnitude > 0x7F80'0000 ? 0x7FFF : rounded;
}

template <uint32_t (*kNarrow)(uint32_t)>
uint32_t narrow_pair(uint32_t upper, uint32_t lower) {
  return kNarrow(upper) << 16 | kNarrow(lower);
}

// The GPU does this with integer instructions, which keep a NaN's top bits.
template <bool kFinite>
uint32_t round_away_to_tf32(uint32_t bits) {
  const auto is_finite = [](uint32_t value) { return (value & 0x7F80'0000) != 0x7F80'0000; };
  const uint32_t rounded = (bits + (is_finite(bits) ? 0x1000 : 0)) & ~0x1FFFU;
  return kFinite && !is_finite(rounded) ? rounded - 0x2000 : rounded;
}

struct FastConversion {
  Type to, from;
  Rounding rounding;
  Handler (*handler)();
};

constexpr FastConversion kFastConversions[] = {
    {Type::kF32, Type::kS32, Rounding::kNearest, Lanewise<cast<float, int32_t>>::handler},
    {Type::kF32, Type::kU32, Rounding::kNearest, Lanewise<cast<float, uint32_t>>::handler},
    {Type::kF64, Type::kS32, Rounding::kNearest, Lanewise<cast<double, int32_t>>::handler},
    {Type::kF64, Type::kF32, Rounding::kNearest, Lanewise<cast<double, float>>::handler},
    {Type::kF32, Type::kF64, Rounding::kNearest, Lanewise<cast<float, double>>::handler},
    {Type::kS32, Type::kF32, Rounding::kZero, Lanewise<truncate_to_int>::handler},
    {Type::kF32, Type::kF16, Rounding::kNearest, Lanewise<widen_half>::handler},
    {Type::kF32, Type::kBf16, Rounding::kNearest, Lanewise<widen_bfloat>::handler},
    {Type::kF16, Type::kF32, Rounding::kNearest, Lanewise<narrow_to_half>::handler},
    {Type::kBf16, Type::kF32, Rounding::kNearest, Lanewise<narrow_to_bfloat>::handler},
    {Type::kF16x2, Type::kF32, Rounding::kNearest, Lanewise<narrow_pair<narrow_to_half>>::handler},
    {Type::kBf16x2, Type::kF32, Rounding::kNearest,
     Lanewise<narrow_pair<narrow_to_bfloat>>::handler},
    {Type::kTf32, Type::kF32, Rounding::kAway, Lanewise<round_away_to_tf32<false>>::handler},
};

void define_between_integers(Decoder& decoder, Type to, Type from, const Operand& output) {
  Operand value = decoder.input(1, from);
  if (ptx::size_bytes(to) <= ptx::size_bytes(from)) return emit_extend(decoder, output, value, to);
  if (4U * output.rows > ptx::size_bytes(to) && ptx::is_signed(from) && !ptx::is_signed(to)) {
    const Operand widened = decoder.temporary();
    emit_extend(decoder, widened, value, from);
    return emit_extend(decoder, output, widened, to);
  }
  emit_extend(decoder, output, value, from);
}

// Each value is packed by a step of its own, so that only its bits can be undefined.
void define_pack(Decoder& decoder) {
  decoder.expect({"sat", "s32"});
  const uint8_t index = decoder.expect_any({"u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16"});
  const uint8_t bits = 2 << index / 2;
  const Mode mode{.type = index % 2 != 0 ? Type::kS32 : Type::kU32, .variant = bits};
  const Operand upper = decoder.temporary(), lower = decoder.temporary();
  emit_per_lane(decoder, narrow_integer, mode, upper, {decoder.input(1, Type::kS32)});
  emit_per_lane(decoder, narrow_integer, mode, lower, {decoder.input(2, Type::kS32)});
  const Operand rest =
      bits == 16 ? decoder.constant(0) : decoder.input(3, decoder.type({Type::kB32}));
  emit_lanewise<join_fields>(decoder, decoder.output(0, Type::kU32),
                             {rest, upper, lower, decoder.constant(bits)}, Dataflow::kMove)
      .moved_inputs = 3;
}

void define_cvt(Decoder& decoder) {
  if (decoder.accept("pack")) return define_pack(decoder);
  Mode mode{.type = decoder.type(), .source_type = decoder.type()};
  const bool from_float = ptx::is_float(mode.source_type), to_float = ptx::is_float(mode.type);
  const Operand output = decoder.wide_output(decoder.operand(0), mode.type);
  if (!from_float && !to_float && decoder.modifiers_left() == 0)
    return define_between_integers(decoder, mode.type, mode.source_type, output);

  const auto rounding = decoder.accept_any({"rn", "rz", "rm", "rp", "rna"});
  const auto integer_rounding = decoder.accept_any({"rni", "rzi", "rmi", "rpi"});
  mode.rounding = Rounding{rounding.value_or(integer_rounding.value_or(0))};
  mode.integral = integer_rounding.has_value();
  const bool is_plain =
      decoder.modifiers_left() == 0 && output.rows == (ptx::size_bytes(mode.type) + 3) / 4;
  mode.flush_subnormals = decoder.accept("ftz");
  mode.saturate = decoder.accept("sat");
  mode.relu = decoder.accept("relu");
  mode.finite = decoder.accept("satfinite");
  const size_t count = is_pair(mode.type) && !is_pair(mode.source_type) ? 2 : 1;
  const LaneFunction function = from_float ? (to_float ? float_to_float : float_to_integer)
                                           : (to_float ? integer_to_float : saturate_integer);
  Instruction& instruction = emit_per_lane(
      decoder, function, mode, output, all_inputs(decoder, std::vector(count, mode.source_type)));
  if (count == 2) instruction.dataflow = Dataflow::kPair;
  if (mode.rounding == Rounding::kAway && mode.finite)
    instruction.run = Lanewise<round_away_to_tf32<true>>::handler();
  for (const FastConversion& fast : kFastConversions)
    if (is_plain && fast.to == mode.type && fast.from == mode.source_type &&
        fast.rounding == mode.rounding)
      instruction.run = fast.handler();
}

constexpr InstructionDef kInstructions[] = {{"cvt", define_cvt}};

}  // namespace

Family conversion_instructions() { return kInstructions; }

}  // namespace smemkit::sim::isa
