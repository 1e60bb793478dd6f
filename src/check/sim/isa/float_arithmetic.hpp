// Floating-point arithmetic for one lane, in any format and with any modifier.
#pragma once

#include <cstdint>

#include "check/sim/instruction.hpp"

namespace smemkit::sim::isa {

// clang-format off
enum class FloatOperation : uint8_t {
  kAdd, kSub, kMul, kFma, kDiv, kRcp, kSqrt,
  kNeg, kAbs, kMin, kMax, kCopySign,
  // The GPU approximates these; here they are as exact as the host's library.
  kFastDiv, kRsqrt, kEx2, kLg2, kSin, kCos, kTanh,
};
// clang-format on

// A LaneFunction whose variant is a FloatOperation.
uint64_t float_arithmetic(const Mode& mode, const Arguments& arguments);

}  // namespace smemkit::sim::isa
