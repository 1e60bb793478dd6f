// The instructions that make and convert addresses of shared memory.
#pragma once

#include "check/sim/decode/decoder.hpp"

namespace smemkit::sim::isa {

// The two ways in which a shared address comes into a register. The first takes a variable's
// offset, and has its tag as the target; the second takes a generic address.
void run_variable_address(Warp& warp, const Instruction& instruction, LaneMask lanes);
void run_cvta_to_shared(Warp& warp, const Instruction& instruction, LaneMask lanes);

// `address` is the variable's generic address in the block of rank 0.
Operand variable_address(Decoder& decoder, uint64_t address, Type type);

// The generic address of what an instruction would access in the shared or the generic space.
Operand emit_generic_address(Decoder& decoder, const Operand& base, const MemoryMode& mode);

// Adds 64-bit bytes to an address of either width, so that its tag can be followed.
void emit_displacement(Decoder& decoder, const Operand& to, const Operand& address,
                       const Operand& bytes);

// `cvta` for the shared space, once its modifiers are accepted.
void define_shared_cvta(Decoder& decoder, bool to_space);

}  // namespace smemkit::sim::isa
