// A thread that draws the last ticket, or sees a flag, knows that the other atomics are over. One
// that merely ran last does not. This tells them apart, by what depends on an atomic's result.
#include <algorithm>

#include "check/sim/decode/passes.hpp"

namespace smemkit::sim {
namespace {

bool reads_memory(const Instruction& instruction) {
  return instruction.memory.kind == AccessKind::kLoad ||
         instruction.memory.kind == AccessKind::kAtomic;
}

bool reads_atomically(const Instruction& instruction) {
  return reads_memory(instruction) && instruction.memory.scope != Scope::kNone;
}

// A bit for each kind of memory that the access may touch.
uint32_t memories_of(const Instruction& instruction) {
  const Space space = instruction.memory.space;
  return space == Space::kGeneric ? ~0U : 1U << static_cast<uint32_t>(space);
}

// Errs towards dependence: it ignores the order of instructions, and takes each kind of memory as
// one variable.
class AtomicDependence {
 public:
  AtomicDependence(const std::vector<Instruction>& code, uint32_t register_count)
      : code_(code),
        registers_(register_count),
        is_controlled_(code.size()),
        is_dependent_(code.size()),
        controlled_from_(code.size()) {}

  // Returns whether it found anything new.
  bool spread() {
    has_changed_ = false;
    for (uint32_t position = 0; position < code_.size(); ++position) {
      const Instruction& instruction = code_[position];
      if (!is_dependent_[position] && uses_dependent(position)) add(position);
      if (reads_atomically(instruction) ||
          (reads_memory(instruction) && (memories_of(instruction) & memories_) != 0))
        mark_outputs(instruction);
    }
    return has_changed_;
  }

  bool is_dependent(uint32_t position) const { return is_dependent_[position]; }

 private:
  bool uses_dependent(uint32_t position) const {
    const Instruction& instruction = code_[position];
    const auto is_marked = [&](const Operand& operand) {
      return operand.is_register() && registers_[operand.row];
    };
    return position >= controlled_from_ || is_controlled_[position] ||
           (instruction.is_guarded && is_marked(instruction.guard)) ||
           std::ranges::any_of(instruction.inputs(), is_marked);
  }

  void mark_outputs(const Instruction& instruction) {
    for (const Operand& output : instruction.outputs()) {
      if (!output.is_register() || registers_[output.row]) continue;
      registers_[output.row] = true;
      has_changed_ = true;
    }
  }

  void add(uint32_t position) {
    const Instruction& instruction = code_[position];
    is_dependent_[position] = true;
    has_changed_ = true;
    mark_outputs(instruction);
    if (instruction.memory.kind > AccessKind::kLoad) memories_ |= memories_of(instruction);
    if (!is_controlled_[position]) mark_controlled_by(position);
  }

  // Up to where the paths from a branch meet again. A loop's exit controls all that follows.
  void mark_controlled_by(uint32_t choice) {
    for (uint32_t position = choice, end = choice + 1; position < std::min(end, controlled_from_);
         ++position) {
      const Instruction& instruction = code_[position];
      is_controlled_[position] = true;
      if (instruction.flow == Flow::kBranch) end = std::max(end, instruction.target);
      if (instruction.flow == Flow::kBranch && instruction.target <= choice)
        controlled_from_ = instruction.target;
      if (instruction.flow == Flow::kExit || instruction.flow == Flow::kReturn)
        controlled_from_ = choice;
    }
  }

  const std::vector<Instruction>& code_;
  std::vector<bool> registers_;
  std::vector<bool> is_controlled_;
  std::vector<bool> is_dependent_;
  uint32_t controlled_from_;
  uint32_t memories_ = 0;
  bool has_changed_ = false;
};

}  // namespace

void mark_accesses_blind_to_atomics(std::vector<Instruction>& code, uint32_t register_count) {
  if (std::ranges::none_of(code, reads_atomically) ||
      std::ranges::count(code, Flow::kCall, &Instruction::flow) != 0)
    return;
  constexpr int kMostRounds = 32;
  AtomicDependence dependence(code, register_count);
  for (int round = 0; dependence.spread(); ++round)
    if (round == kMostRounds) return;
  for (uint32_t position = 0; position < code.size(); ++position)
    code[position].memory.heeds_atomics = dependence.is_dependent(position);
}

}  // namespace smemkit::sim
