// Steps that go before an instruction, and report operands for which PTX leaves it undefined. Being
// steps of their own, they cost other instructions nothing.
#pragma once

#include "check/sim/breach.hpp"
#include "check/sim/decode/decoder.hpp"

namespace smemkit::sim::isa {

// Returns `value`, which is unsigned and 32 bits wide.
Operand at_most(Decoder& decoder, const Operand& value, uint32_t limit, Rule rule);

// `rule` is one of those on spaces, and a breach ends the launch. Only `lanes` give addresses.
void emit_space_check(Decoder& decoder, const Operand& base, const MemoryMode& mode, Rule rule,
                      LaneMask lanes = kAllLanes);

// For an access of `bytes` that is made in narrower pieces.
void emit_alignment_check(Decoder& decoder, const Operand& base, const MemoryMode& mode,
                          uint32_t bytes);

// An `.aligned` step, which waits for the warp's live lanes and is given those that came.
Instruction& emit_for_whole_warp(Decoder& decoder, Handler handler,
                                 const std::vector<Operand>& outputs, std::vector<Operand> inputs);
// One that does nothing else.
void emit_convergence_check(Decoder& decoder);
// One that needs all 32 lanes, and orders their accesses as `__syncwarp()` does.
void emit_whole_warp_sync(Decoder& decoder);

}  // namespace smemkit::sim::isa
