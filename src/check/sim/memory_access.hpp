// The handlers that move words between registers and memory. The first input is the address; a
// load's outputs and a store's further inputs are single rows, one for each word of the width.
// A refused lane loads a defined zero and stores nothing.
#pragma once

#include "check/sim/instruction.hpp"
#include "check/sim/origin.hpp"

namespace smemkit::sim {

struct WarpAccess;

Handler load_handler(Space space);
Handler store_handler();

// The lane function gets the old value, the inputs after the address, and in the last place whether
// the memory is global.
void run_atomic(Warp& warp, const Instruction& instruction, LaneMask lanes);

// Only announces a load, for the lanes in which the second input equals the variant.
void run_echo(Warp& warp, const Instruction& instruction, LaneMask lanes);

// A load of which only `used_bytes` count. `continues` tells that it is part of an earlier request.
void load_some_bytes(Warp& warp, const Instruction& instruction, LaneMask lanes,
                     uint32_t used_bytes, bool continues);

// A quick test of all the bytes that an access touches, which may give a false yes.
bool may_be_undefined(const WarpAccess& access);

}  // namespace smemkit::sim
