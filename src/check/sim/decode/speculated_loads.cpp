// The compiler turns `t == 0 ? flag : 0` and `t < 32 && flag` into a load by every lane and a
// choice afterwards, which it may do for any fixed address. Lanes that discard the value never read
// it in the source, so they must not race.
#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "check/sim/decode/flow_graph.hpp"
#include "check/sim/decode/insertions.hpp"
#include "check/sim/decode/passes.hpp"
#include "check/sim/memory_access.hpp"

namespace smemkit::sim {
namespace {

constexpr uint32_t kMaxDistance = 64;  // instructions from a load to its last choice

// At `position`, the loaded value only matters to lanes in which `predicate` equals `keeps_if`.
struct Choice {
  uint32_t position;
  Operand predicate;
  bool keeps_if;
};

bool may_be_speculated(const Instruction& instruction) {
  const MemoryMode& mode = instruction.memory;
  return mode.kind == AccessKind::kLoad &&
         (mode.space == Space::kShared || mode.space == Space::kGlobal) &&
         mode.scope == Scope::kNone && !mode.is_matrix && !instruction.is_guarded &&
         instruction.inputs().size() == 1 && !instruction.input(0).is_register();
}

// `tainted` has a bit for each input that depends on the load.
std::optional<Choice> as_choice(const Instruction& instruction, uint32_t position,
                                uint32_t tainted) {
  if (tainted != 1 && tainted != 2) return std::nullopt;
  if (instruction.dataflow == Dataflow::kSelect)
    return Choice{position, instruction.input(2), tainted == 1};
  const bool is_and = instruction.dataflow == Dataflow::kAnd;
  if (instruction.mode.type != Type::kPred || (!is_and && instruction.dataflow != Dataflow::kOr))
    return std::nullopt;
  return Choice{position, instruction.input(2 - tainted), is_and};
}

// Empty unless every use of the load, in the whole function, passes through one of the choices.
std::vector<Choice> find_choices(const std::vector<Instruction>& code, uint32_t load, uint32_t end,
                                 const std::vector<uint32_t>& reads) {
  std::set<uint32_t> dependent;
  uint32_t reads_left = 0;
  const auto add_outputs = [&](const Instruction& instruction) {
    for (const Operand& output : instruction.outputs())
      if (dependent.insert(output.row).second) reads_left += reads[output.row];
  };
  add_outputs(code[load]);
  std::vector<Choice> choices;
  for (uint32_t position = load + 1;
       position < std::min(end, load + kMaxDistance) && reads_left != 0; ++position) {
    const Instruction& instruction = code[position];
    if (instruction.flow != Flow::kNext || instruction.memory.scope != Scope::kNone) break;
    uint32_t tainted = 0;
    for (size_t i = 0; i < instruction.inputs().size(); ++i)
      if (instruction.input(i).is_register() && dependent.contains(instruction.input(i).row))
        tainted |= 1U << i;
    if (tainted == 0) continue;
    if (instruction.dataflow == Dataflow::kCustom || instruction.is_guarded) break;
    reads_left -= std::popcount(tainted);
    if (const std::optional<Choice> choice = as_choice(instruction, position, tainted)) {
      choices.push_back(*choice);
    } else {
      add_outputs(instruction);
    }
  }
  return reads_left == 0 ? choices : std::vector<Choice>();
}

Instruction echo_of(const Instruction& load, const Choice& choice) {
  Instruction echo = load;
  echo.run = run_echo;
  echo.operands = {load.input(0), choice.predicate};
  echo.output_count = 0;
  echo.is_counted = false;
  echo.mode.variant = choice.keeps_if ? 1 : 0;
  echo.memory.role = LoadRole::kEcho;
  return echo;
}

}  // namespace

void echo_speculated_loads(std::vector<Instruction>& code, uint32_t register_count) {
  if (std::ranges::none_of(code, may_be_speculated)) return;
  std::vector<uint32_t> reads(register_count);
  for (const Instruction& instruction : code) {
    if (instruction.is_guarded && instruction.guard.is_register()) ++reads[instruction.guard.row];
    for (const Operand& input : instruction.inputs())
      if (input.is_register()) ++reads[input.row];
  }
  Insertions echoes(code);
  for (const BasicBlock& block : basic_blocks(code)) {
    for (uint32_t position = block.begin; position < block.end; ++position) {
      if (!may_be_speculated(code[position])) continue;
      for (const Choice& choice : find_choices(code, position, block.end, reads)) {
        echoes.before(choice.position, run_echo, {}, {}) = echo_of(code[position], choice);
        code[position].memory.role = LoadRole::kSpeculated;
      }
    }
  }
  std::move(echoes).apply();
}

}  // namespace smemkit::sim
