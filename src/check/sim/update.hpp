// What an atomic or a reduction makes of an element and an operand.
#pragma once

#include "check/sim/origin.hpp"

namespace smemkit::sim {

struct Update {
  // Takes the old value, the operands, and in the last place whether the memory is global.
  LaneFunction function = nullptr;
  Mode mode;
  Algebra algebra = Algebra::kOther;

  uint32_t bytes() const { return ptx::size_bytes(mode.type); }
};

// The operand of an update that is made in the background.
struct Contribution {
  Partial bits;
  Origin origin;  // of those that are undefined
};

}  // namespace smemkit::sim
