// Reads and rounds the floating-point formats. A double holds any value of any of them.
#pragma once

#include <bit>
#include <cstdint>

#include "check/sim/instruction.hpp"

namespace smemkit::sim::isa {

// For a packed type, these take and give one element.
double to_double(Type type, uint64_t bits);
// A NaN becomes the one that the GPU produces, except in float64, which keeps it.
uint64_t to_bits(Type type, double value, Rounding rounding = Rounding::kNearest);

// From float16 to float32, in a form that the compiler can vectorise.
inline uint32_t widen_half(uint16_t half) {
  const uint32_t magnitude = half & 0x7FFFU, sign = (half & 0x8000U) << 16;
  const auto subnormal =
      std::bit_cast<uint32_t>(static_cast<float>(static_cast<int32_t>(magnitude)) * 0x1p-24F);
  const uint32_t normal = (magnitude << 13) + (magnitude == 0x7C00 ? 224U << 23 : 112U << 23);
  return magnitude > 0x7C00 ? 0x7FFF'FFFF : sign | (magnitude < 0x400 ? subnormal : normal);
}

// A `ue8m0` scale is a bare exponent, of which the last is a NaN. The functions below do not take
// it.
inline constexpr int kScaleBias = 127;
inline constexpr uint8_t kNanScale = 0xFF;
double scale_value(uint8_t bits);

uint64_t sign_bit(Type type);
uint64_t canonical_nan(Type type);
double largest_finite(Type type);
int least_normal_exponent(Type type);
bool is_subnormal(Type type, uint64_t bits);
inline uint64_t flush_subnormal(Type type, uint64_t bits) {
  return is_subnormal(type, bits) ? bits & sign_bit(type) : bits;
}

// Applies `.sat`, `.relu`, `.satfinite` and `.ftz` to a result, and rounds it.
uint64_t finish(const Mode& mode, Type type, double value);

// `value + error`, rounded so that a second rounding to fewer bits is still right.
double round_to_odd(double value, double error);

// Sets the host's rounding for the float64 arithmetic in its scope.
class HostRounding {
 public:
  explicit HostRounding(Rounding rounding);
  ~HostRounding();
  HostRounding(const HostRounding&) = delete;
  HostRounding& operator=(const HostRounding&) = delete;

 private:
  bool is_changed_;
};

}  // namespace smemkit::sim::isa
