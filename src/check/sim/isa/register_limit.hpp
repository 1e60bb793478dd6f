#pragma once

#include "check/sim/block.hpp"
#include "check/sim/decode/decoder.hpp"

namespace smemkit::sim::isa {

void define_setmaxnreg(Decoder& decoder);

// For a block that has finished: reports a warpgroup whose warps have different limits.
void check_register_limits(Block& block);

}  // namespace smemkit::sim::isa
