// The rules for the registers of `wgmma`: a fence comes between other uses and a product, and a
// wait between the product and other uses.
#pragma once

#include <cstdint>
#include <vector>

#include "check/sim/decode/decoder.hpp"

namespace smemkit::sim::isa {

// The first step of a product. `factors` are the registers of A, unless that is in shared memory.
void emit_product_start(Decoder& decoder, const std::vector<Operand>& sums,
                        const std::vector<Operand>& factors);

void run_product_fence(Warp& warp, const Instruction& instruction, LaneMask lanes);

}  // namespace smemkit::sim::isa
