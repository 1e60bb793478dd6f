#include "check/sim/decode/insertions.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "check/sim/warp.hpp"

namespace smemkit::sim {
namespace {

Instruction beside(const Instruction& original, Handler handler, std::vector<Operand> outputs,
                   const std::vector<Operand>& inputs) {
  const auto output_count = static_cast<uint8_t>(outputs.size());
  outputs.insert(outputs.end(), inputs.begin(), inputs.end());
  return {.run = handler,
          .operands = std::move(outputs),
          .is_guarded = original.is_guarded,
          .guard_is_negated = original.guard_is_negated,
          .output_count = output_count,
          .guard = original.guard,
          .in_user_code = original.in_user_code,
          .has_own_line = original.has_own_line,
          .location = original.location,
          .possible_calls = original.possible_calls};
}

}  // namespace

Instruction& Insertions::before(uint32_t position, Handler handler, std::vector<Operand> outputs,
                                const std::vector<Operand>& inputs) {
  return neighbours_[position].before.emplace_back(
      beside(code_[position], handler, std::move(outputs), inputs));
}

Instruction& Insertions::after(uint32_t position, Handler handler, std::vector<Operand> outputs,
                               const std::vector<Operand>& inputs) {
  return neighbours_[position].after.emplace_back(
      beside(code_[position], handler, std::move(outputs), inputs));
}

void Insertions::apply() && {
  if (neighbours_.empty()) return;
  std::vector<Instruction> result;
  std::vector<uint32_t> starts;
  for (uint32_t position = 0; position < code_.size(); ++position) {
    starts.push_back(result.size());
    auto added = neighbours_.extract(position);
    if (added) std::ranges::move(added.mapped().before, std::back_inserter(result));
    result.push_back(std::move(code_[position]));
    if (added) std::ranges::move(added.mapped().after, std::back_inserter(result));
  }
  for (Instruction& instruction : result)
    if (instruction.flow == Flow::kBranch) instruction.target = starts[instruction.target];
  code_ = std::move(result);
}

void run_register_copy(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for (uint32_t word = 0; word < instruction.output().rows; ++word)
    blend(warp.rows(instruction.output())[word], warp.rows(instruction.input(0))[word], lanes);
}

}  // namespace smemkit::sim
