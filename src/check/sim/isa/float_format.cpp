#include "check/sim/isa/float_format.hpp"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <limits>

namespace smemkit::sim::isa {
namespace {

struct Format {
  int exponent_bits;
  int fraction_bits;
  int padding_bits = 0;  // below the fraction
  // The magnitudes that are no finite number. Without infinities, that is the last one or none.
  uint64_t nonfinite_codes = unit();

  int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  uint64_t sign() const { return uint64_t{1} << (exponent_bits + fraction_bits); }
  uint64_t unit() const { return uint64_t{1} << fraction_bits; }
  uint64_t first_nonfinite() const { return sign() - nonfinite_codes; }
};

Format format_of(Type type) {
  switch (type) {
    case Type::kF16:
    case Type::kF16x2:
      return {5, 10};
    case Type::kBf16:
    case Type::kBf16x2:
      return {8, 7};
    case Type::kTf32:
      return {8, 10, 13};
    case Type::kF64:
      return {11, 52};
    case Type::kE4m3x2:
      return {4, 3, 0, 1};
    case Type::kE5m2x2:
      return {5, 2};
    case Type::kE2m3x2:
      return {2, 3, 0, 0};
    case Type::kE3m2x2:
      return {3, 2, 0, 0};
    case Type::kE2m1x2:
      return {2, 1, 0, 0};
    default:
      return {8, 23};
  }
}

double power_of_two(int exponent) { return std::bit_cast<double>(uint64_t(exponent + 1023) << 52); }

bool rounds_away(Rounding rounding, bool is_negative, bool is_odd, uint64_t rest, uint64_t half) {
  switch (rounding) {
    case Rounding::kNearest:
      return rest > half || (rest == half && is_odd);
    case Rounding::kAway:
      return rest >= half;
    case Rounding::kZero:
      return false;
    default:
      return rest != 0 && is_negative == (rounding == Rounding::kDown);
  }
}

}  // namespace

double scale_value(uint8_t bits) {
  return bits == kNanScale ? std::numeric_limits<double>::quiet_NaN()
                           : power_of_two(bits - kScaleBias);
}

uint64_t sign_bit(Type type) { return format_of(type).sign() << format_of(type).padding_bits; }

uint64_t canonical_nan(Type type) {
  const Format format = format_of(type);
  return type == Type::kF64 ? 0xFFF8'0000'0000'0000 : (format.sign() - 1) << format.padding_bits;
}

double largest_finite(Type type) {
  return to_double(type, (format_of(type).first_nonfinite() - 1) << format_of(type).padding_bits);
}

int least_normal_exponent(Type type) { return 1 - format_of(type).bias(); }

bool is_subnormal(Type type, uint64_t bits) {
  const Format format = format_of(type);
  const uint64_t magnitude = bits >> format.padding_bits & (format.sign() - 1);
  return magnitude != 0 && magnitude < format.unit();
}

double to_double(Type type, uint64_t bits) {
  if (type == Type::kF64) return std::bit_cast<double>(bits);
  if (type == Type::kF32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  const Format format = format_of(type);
  bits >>= format.padding_bits;
  const uint64_t magnitude = bits & (format.sign() - 1), fraction = bits & (format.unit() - 1);
  const auto exponent = static_cast<int>(magnitude >> format.fraction_bits);
  const double value =
      magnitude >= format.first_nonfinite()
          ? std::bit_cast<double>(uint64_t{0x7FF} << 52 | fraction << (52 - format.fraction_bits))
          : static_cast<double>(exponent == 0 ? fraction : fraction + format.unit()) *
                power_of_two(std::max(exponent, 1) - format.bias() - format.fraction_bits);
  return (bits & format.sign()) != 0 ? -value : value;
}

uint64_t to_bits(Type type, double value, Rounding rounding) {
  const auto raw = std::bit_cast<uint64_t>(value);
  if (type == Type::kF64) return raw;
  if (std::isnan(value)) return canonical_nan(type);
  const Format format = format_of(type);
  const bool is_negative = std::signbit(value);
  uint64_t magnitude = format.first_nonfinite();
  if (std::isfinite(value)) {
    const auto field = static_cast<int>(raw >> 52 & 0x7FF);
    const uint64_t significand = (raw & ((uint64_t{1} << 52) - 1)) | uint64_t{field != 0} << 52;
    const int exponent = field - 1023 + format.bias();
    const int dropped = std::min(52 - format.fraction_bits + std::max(1 - exponent, 0), 63);
    const uint64_t kept = significand >> dropped, half = uint64_t{1} << (dropped - 1);
    magnitude = std::max(exponent - 1, 0) * format.unit() + kept +
                rounds_away(rounding, is_negative, kept % 2 != 0, significand % (2 * half), half);
    if (magnitude >= format.first_nonfinite())
      magnitude = format.first_nonfinite() - !rounds_away(rounding, is_negative, true, 2, 1);
  }
  return (magnitude | (is_negative ? format.sign() : 0)) << format.padding_bits;
}

uint64_t finish(const Mode& mode, Type type, double value) {
  if (mode.saturate) value = value > 0 ? std::min(value, 1.0) : 0;
  if (mode.relu && value <= 0) value = 0;
  if (mode.finite) value = std::clamp(value, -largest_finite(type), largest_finite(type));
  const uint64_t bits = to_bits(type, value, mode.rounding);
  if (!mode.flush_subnormals) return bits;
  // A result is tiny if it would be below the normal range with an unbounded exponent.
  const uint64_t doubled = to_bits(type, 2 * value, mode.rounding) & (sign_bit(type) - 1);
  return doubled < 2 * format_of(type).unit() ? bits & sign_bit(type) : bits;
}

double round_to_odd(double value, double error) {
  if (!(error < 0 || error > 0) || std::bit_cast<uint64_t>(value) % 2 != 0) return value;
  return std::nextafter(value, std::copysign(std::numeric_limits<double>::infinity(), error));
}

HostRounding::HostRounding(Rounding rounding) : is_changed_(rounding != Rounding::kNearest) {
  if (!is_changed_) return;
  std::fesetround(rounding == Rounding::kZero   ? FE_TOWARDZERO
                  : rounding == Rounding::kDown ? FE_DOWNWARD
                                                : FE_UPWARD);
}

HostRounding::~HostRounding() {
  if (is_changed_) std::fesetround(FE_TONEAREST);
}

}  // namespace smemkit::sim::isa
