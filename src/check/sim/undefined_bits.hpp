// Which bits of one lane's result are undefined, given those of its inputs.
#pragma once

#include <array>
#include <cstdint>

#include "check/sim/origin.hpp"

namespace smemkit::sim {

using PartialInputs = std::array<Partial, 4>;

// Whether an instruction has one output, of which undefined_result may find some bits defined.
bool has_bit_rule(const Instruction& instruction);
uint64_t undefined_result(const Instruction& instruction, const PartialInputs& inputs);

// For the new value of an atomic's location. The inputs are the old value and the operands.
uint64_t undefined_update(const Instruction& atomic, const PartialInputs& inputs);

}  // namespace smemkit::sim
