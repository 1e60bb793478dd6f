// The handlers that move words between registers and memory. The first input is the address; a
// load's outputs and a store's further inputs are single rows, one for each word of the width.
// A refused lane loads a defined zero and stores nothing.
#pragma once

#include "check/sim/instruction.hpp"
#include "check/sim/row_file.hpp"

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

// The undefined bits of one word of a lane's access to shared or global memory, as it is now.
Undefined undefined_in_memory(const WarpAccess& access, uint32_t lane, uint32_t word);

// Records what a lane has just written there; in global memory, any undefined bit leaves its byte
// unwritten.
void set_undefined_in_memory(const WarpAccess& access, uint32_t lane, uint32_t word,
                             const Undefined& undefined);

// All ones in each byte whose bit is set in the low four of `bytes`.
constexpr uint32_t bits_of_bytes(uint32_t bytes) {
  return ((bytes & 0xF) * 0x0020'4081 & 0x0101'0101) * 0xFF;
}

}  // namespace smemkit::sim
