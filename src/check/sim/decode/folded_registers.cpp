// Where the compiler can prove that a float variable is never written before some arithmetic, it
// replaces that result by NaN. The next step of the sum or product then has a NaN literal as an
// operand, which programs have hardly any other use for.
#include <algorithm>

#include "check/sim/decode/passes.hpp"
#include "check/sim/isa/float_arithmetic.hpp"
#include "check/sim/isa/lanewise.hpp"

namespace smemkit::sim {
namespace {

// CUDA's own headers and libraries use other NaNs.
bool is_folded_nan(const Operand& operand, Type type, const Program& program) {
  if (operand.is_register()) return false;
  const Row* const words = &program.constants[operand.row];
  if (type == Type::kF64) return words[0][0] == 0 && words[1][0] == 0x7FF8'0000;
  return type == Type::kF32 && words[0][0] == 0x7FC0'0000;
}

void run_on_folded(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  isa::run_per_lane(warp, instruction, lanes);
  const Origin origin{.cause = Origin::Cause::kFoldedRegister};
  for (const uint32_t lane : Each(lanes))
    warp.set_undefined(instruction.output(), lane, {~0U, warp.computed(origin, instruction, lane)});
}

}  // namespace

void mark_folded_registers(std::vector<Instruction>& code, const Program& program) {
  for (Instruction& instruction : code) {
    const bool is_step = instruction.lane_function == isa::float_arithmetic &&
                         isa::FloatOperation{instruction.mode.variant} <= isa::FloatOperation::kFma;
    if (!is_step || std::ranges::none_of(instruction.inputs(), [&](const Operand& input) {
          return is_folded_nan(input, instruction.mode.type, program);
        }))
      continue;
    instruction.run = run_on_folded;
    instruction.dataflow = Dataflow::kCustom;
  }
}

}  // namespace smemkit::sim
