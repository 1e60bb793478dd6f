// Tells from the code what volatile reads and swaps are for, which decides what they may race with.
#include <algorithm>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "check/sim/decode/passes.hpp"

namespace smemkit::sim {
namespace {

bool is_volatile_access(const Instruction& instruction, AccessKind kind) {
  return instruction.memory.is_volatile && instruction.memory.kind == kind;
}

using Address = std::tuple<Bank, uint32_t, int64_t>;

// Ignores the order of instructions.
class RegisterSources {
 public:
  RegisterSources(const std::vector<Instruction>& code, uint32_t register_count)
      : writers_(register_count) {
    for (const Instruction& instruction : code)
      for (const Operand& output : instruction.outputs())
        if (output.is_register()) writers_[output.row].push_back(&instruction);
  }

  // By register: whether one of `operands` is computed from it.
  std::vector<bool> of(std::vector<Operand> operands) const {
    std::vector<bool> is_source(writers_.size());
    while (!operands.empty()) {
      const Operand operand = operands.back();
      operands.pop_back();
      if (!operand.is_register() || is_source[operand.row]) continue;
      is_source[operand.row] = true;
      for (const Instruction* const writer : writers_[operand.row])
        if (writer->memory.kind == AccessKind::kNone)
          operands.insert(operands.end(), writer->inputs().begin(), writer->inputs().end());
    }
    return is_source;
  }

  // What an operand is only a copy of.
  Operand original(Operand operand) const {
    for (int copies = 0; copies < kMostCopies && operand.is_register(); ++copies) {
      const std::vector<const Instruction*>& writers = writers_[operand.row];
      if (writers.size() != 1 || writers[0]->algebra != Algebra::kCopy ||
          writers[0]->inputs().size() != 1)
        break;
      operand = writers[0]->input(0);
    }
    return operand;
  }
  bool is_constant(const Operand& operand) const { return !original(operand).is_register(); }
  // Equal for accesses that are sure to have one address.
  Address address(const Instruction& access) const {
    const Operand base = original(access.input(0));
    return {base.bank, base.row, access.memory.offset};
  }

 private:
  static constexpr int kMostCopies = 8;

  std::vector<std::vector<const Instruction*>> writers_;
};

// What decides a branch or a choice, or may do so out of sight: in a callee, or in another thread.
std::vector<Operand> tested_operands(const std::vector<Instruction>& code) {
  std::vector<Operand> tested;
  for (const Instruction& instruction : code) {
    const MemoryMode& mode = instruction.memory;
    if (instruction.is_guarded) tested.push_back(instruction.guard);
    if (instruction.dataflow == Dataflow::kSelect) tested.push_back(instruction.input(2));
    if (instruction.flow == Flow::kBarrier || mode.compares ||
        (mode.kind == AccessKind::kStore && mode.space != Space::kGlobal))
      tested.insert(tested.end(), instruction.inputs().begin() + 1, instruction.inputs().end());
  }
  return tested;
}

std::vector<Operand> loop_conditions(const std::vector<Instruction>& code) {
  std::vector<Operand> conditions;
  for (uint32_t last = 0; last < code.size(); ++last) {
    if (code[last].flow != Flow::kBranch) continue;
    for (uint32_t position = code[last].target; position <= last; ++position) {
      const Instruction& step = code[position];
      const bool stays = step.flow == Flow::kNext ||
                         (step.flow == Flow::kBranch && step.target <= last && position < last);
      if (step.is_guarded && !stays) conditions.push_back(step.guard);
    }
  }
  return conditions;
}

// The widest fence on a way from a swap to an access that its lock may guard; empty if there is no
// such access.
std::optional<Scope> fence_after(const std::vector<Instruction>& code, uint32_t swap,
                                 const RegisterSources& sources) {
  const bool guards_shared = code[swap].memory.space != Space::kGlobal;
  std::optional<Scope> widest;
  std::set<std::pair<uint32_t, Scope>> seen;
  for (std::vector pending = {std::pair(swap + 1, Scope::kNone)}; !pending.empty();) {
    auto [position, fence] = pending.back();
    pending.pop_back();
    if (position == swap || !seen.emplace(position, fence).second) continue;
    const Instruction& step = code[position];
    const MemoryMode& mode = step.memory;
    if (step.flow == Flow::kCall) return std::nullopt;
    if (mode.kind > AccessKind::kLoad && sources.address(step) == sources.address(code[swap]))
      continue;
    const bool may_be_guarded = mode.space == Space::kGlobal || mode.space == Space::kGeneric ||
                                (mode.space == Space::kShared && guards_shared);
    if (mode.kind != AccessKind::kNone && (mode.scope == Scope::kNone || mode.is_volatile) &&
        may_be_guarded && sources.address(step) != sources.address(code[swap])) {
      widest = std::max(widest.value_or(fence), fence);
      continue;
    }
    if (mode.acquires && step.operands.empty()) fence = std::max(fence, mode.scope);
    if (step.falls_through()) pending.emplace_back(position + 1, fence);
    if (step.flow == Flow::kBranch) pending.emplace_back(step.target, fence);
  }
  return widest;
}

}  // namespace

void mark_polls(std::vector<Instruction>& code, uint32_t register_count) {
  const auto is_volatile_load = [](const Instruction& instruction) {
    return is_volatile_access(instruction, AccessKind::kLoad);
  };
  if (std::ranges::none_of(code, is_volatile_load)) return;
  const RegisterSources sources(code, register_count);
  const std::vector<bool> tested = sources.of(tested_operands(code)),
                          awaited = sources.of(loop_conditions(code));
  const auto feeds = [](const Instruction& load, const std::vector<bool>& registers) {
    return std::ranges::any_of(load.outputs(), [&](const Operand& output) {
      return output.is_register() && registers[output.row];
    });
  };
  std::set<Address> updated;
  std::vector<Operand> updates;
  for (const Instruction& store : code) {
    if (!is_volatile_access(store, AccessKind::kStore) || sources.is_constant(store.input(1)))
      continue;
    updated.insert(sources.address(store));
    updates.push_back(store.input(1));
  }
  const std::vector<bool> written_back = sources.of(std::move(updates));
  // By address, because the compiler may move a loop's first read out of it.
  for (const Instruction& load : code)
    if (is_volatile_load(load) && feeds(load, awaited)) updated.erase(sources.address(load));
  for (Instruction& load : code) {
    if (!is_volatile_load(load)) continue;
    const bool starts_update = updated.contains(sources.address(load));
    load.memory.polls = feeds(load, tested) && !(starts_update && feeds(load, written_back));
    load.memory.observes = !starts_update;
  }
}

void mark_locks(std::vector<Instruction>& code, uint32_t register_count) {
  const auto is_legacy_swap = [](const Instruction& instruction) {
    return instruction.memory.compares && instruction.memory.is_legacy;
  };
  if (std::ranges::none_of(code, is_legacy_swap)) return;
  const RegisterSources sources(code, register_count);
  for (uint32_t position = 0; position < code.size(); ++position) {
    Instruction& swap = code[position];
    if (!is_legacy_swap(swap) || !sources.is_constant(swap.input(1)) ||
        !sources.is_constant(swap.input(2)))
      continue;
    const std::optional<Scope> fence = fence_after(code, position, sources);
    swap.memory.takes_lock = fence.has_value();
    swap.memory.fence_after = fence.value_or(Scope::kNone);
  }
}

}  // namespace smemkit::sim
