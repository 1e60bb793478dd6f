// Reads and rounds the floating-point formats. A double holds any value of any of them.
#pragma once

#include <cstdint>

#include "check/sim/instruction.hpp"

namespace smemkit::sim::isa {

// For a packed type, these take and give one element.
double to_double(Type type, uint64_t bits);
// A NaN becomes the one that the GPU produces, except in float64, which keeps it.
uint64_t to_bits(Type type, double value, Rounding rounding = Rounding::kNearest);

uint64_t sign_bit(Type type);
uint64_t canonical_nan(Type type);
double largest_finite(Type type);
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
