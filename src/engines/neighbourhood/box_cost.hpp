#pragma once

#include "engines/neighbourhood/box_program.hpp"

namespace smemkit {

/// An H100 issues about 50 instructions of these kernels in the time that it copies a float.
inline constexpr double kBytesPerInstruction = 8.0 / 50;

/// Roughly how long a launch takes, as the bytes that a device copy moves in that time. It only has
/// to rank plans: it weighs their memory traffic against the instructions that they issue.
double estimate_cost(const BoxLaunch& launch);

}  // namespace smemkit
