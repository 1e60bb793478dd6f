// CUB gets an integer's exclusive sum by subtracting the lane's input from its inclusive sum. The
// input cancels, so the result is defined even in the first lane whose input is not, as at the end
// of a partial tile.
#include "check/sim/decode/insertions.hpp"
#include "check/sim/decode/passes.hpp"
#include "check/sim/warp.hpp"

namespace smemkit::sim {
namespace {

// The inputs are the exclusive sum, the inclusive sum and the lane's own value.
void define_exclusive_sum(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const LaneMask after_undefined = (warp.undefined_lanes(instruction.input(1)) & lanes) << 1;
  warp.define(instruction.input(0),
              lanes & warp.undefined_lanes(instruction.input(2)) & ~after_undefined);
}

}  // namespace

void cancel_inputs_of_exclusive_sums(std::vector<Instruction>& code, const Program& program) {
  Insertions insertions(code);
  for (uint32_t position = 0; position < code.size(); ++position) {
    const Instruction& step = code[position];
    if (step.algebra != Algebra::kSub || !program.lines->passes_through_system_header(
                                             step.location, "/cub/warp/specializations/warp_scan"))
      continue;
    const std::vector<Operand> inputs = {step.output(), step.input(0), step.input(1)};
    insertions.after(position, define_exclusive_sum, {}, inputs).dataflow = Dataflow::kCustom;
  }
  std::move(insertions).apply();
}

}  // namespace smemkit::sim
