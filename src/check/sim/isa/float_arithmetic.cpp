#include "check/sim/isa/float_arithmetic.hpp"

#include <bit>
#include <cmath>

#include "check/sim/isa/float_format.hpp"

namespace smemkit::sim::isa {
namespace {

using enum FloatOperation;

constexpr uint64_t kQuietBit = uint64_t{1} << 51;

// The product of narrower formats is exact in a double, and the sum's error can be recovered.
double narrow_fma(double a, double b, double c) {
  const double product = a * b, sum = product + c, rounded_c = sum - product;
  return round_to_odd(sum, (product - (sum - rounded_c)) + (c - rounded_c));
}

// Not inlined, so that it stays between the changes of the host's rounding. Rounding twice in one
// direction is harmless; so is rounding twice to nearest, except in a fused multiply-add.
[[gnu::noinline]] double evaluate(const Mode& mode, volatile const double* x) {
  const double a = x[0], b = x[1], c = x[2];
  switch (FloatOperation{mode.variant}) {
    case kAdd:
      return a + b;
    case kSub:
      return a - b;
    case kMul:
      return a * b;
    case kFma:
      return mode.type != Type::kF64 && mode.rounding == Rounding::kNearest ? narrow_fma(a, b, c)
                                                                            : std::fma(a, b, c);
    case kDiv:
      return a / b;
    case kFastDiv:  // multiplies by a reciprocal that may be flushed
      return mode.flush_subnormals && std::abs(b) > 0x1p126 ? a * std::copysign(0.0, b) : a / b;
    case kRcp:
      return 1 / a;
    case kSqrt:
      return std::sqrt(a);
    case kRsqrt:
      return 1 / std::sqrt(a);
    case kEx2:
      return std::exp2(a);
    case kLg2:
      return std::log2(a);
    case kSin:
      return std::sin(a);
    case kCos:
      return std::cos(a);
    default:
      return std::tanh(a);
  }
}

// A float64 operation hands on one of its NaN operands.
uint64_t double_nan(const Mode& mode, const Arguments& x) {
  const size_t first = FloatOperation{mode.variant} == kDiv ? 0 : 1;
  for (const size_t i : std::array<size_t, 4>{first, 1, 2, 0})
    if (std::isnan(std::bit_cast<double>(x[i]))) return x[i] | kQuietBit;
  return canonical_nan(Type::kF64);
}

uint64_t extreme(const Mode& mode, Type type, Arguments x) {
  const uint64_t sign = sign_bit(type), combined_sign = mode.xor_sign ? (x[0] ^ x[1]) & sign : 0;
  if (mode.xor_sign) x = {x[0] & ~sign, x[1] & ~sign};
  const double a = to_double(type, x[0]), b = to_double(type, x[1]);
  if (mode.propagate_nan ? std::isunordered(a, b) : std::isnan(a) && std::isnan(b))
    return type == Type::kF64 ? double_nan(mode, x) : canonical_nan(type);
  const bool a_is_less = a < b || (a == b && std::signbit(a));
  const bool takes_a =
      std::isnan(b) || (!std::isnan(a) && a_is_less == (FloatOperation{mode.variant} == kMin));
  return x[takes_a ? 0 : 1] | combined_sign;
}

uint64_t compute(const Mode& mode, Type type, Arguments x) {
  if (mode.flush_subnormals)
    for (uint64_t& bits : x) bits = flush_subnormal(type, bits);
  const double values[] = {to_double(type, x[0]), to_double(type, x[1]), to_double(type, x[2])};
  const FloatOperation operation{mode.variant};
  if (operation == kMin || operation == kMax) return extreme(mode, type, x);
  if (operation == kCopySign) return (x[0] & sign_bit(type)) | (x[1] & ~sign_bit(type));
  volatile double result = operation == kNeg ? -values[0] : std::abs(values[0]);
  if (operation != kNeg && operation != kAbs) {
    const HostRounding rounding(mode.rounding);
    result = evaluate(mode, values);
  }
  return type == Type::kF64 && std::isnan(result) ? double_nan(mode, x)
                                                  : finish(mode, type, result);
}

}  // namespace

uint64_t float_arithmetic(const Mode& mode, const Arguments& x) {
  const Type type = ptx::element_type(mode.type);
  // The `.approx.ftz.f64` instructions read only their operand's upper word.
  if (type == Type::kF64 && mode.flush_subnormals) return compute(mode, type, {x[0] >> 32 << 32});
  if (type == mode.type) return compute(mode, type, x);
  return compute(mode, type, {x[0] & 0xFFFF, x[1] & 0xFFFF, x[2] & 0xFFFF}) |
         compute(mode, type, {x[0] >> 16, x[1] >> 16, x[2] >> 16}) << 16;
}

}  // namespace smemkit::sim::isa
