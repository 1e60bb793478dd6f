// The merging rules are those that the disassembly of CUDA 13.0's sm_90 code shows. Within a basic
// block, accesses of 4 or 8 bytes from one base become one of 8 or 16 where that is provably
// aligned. Three loaded words of four are enough; a store needs every word. A store between loads
// keeps them apart, and so does any other shared access between stores.
#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "check/sim/decode/flow_graph.hpp"
#include "check/sim/decode/known_bits.hpp"
#include "check/sim/decode/passes.hpp"

namespace smemkit::sim {
namespace {

// Accesses of one kind from one base, in the order of the code.
using Run = std::vector<Instruction*>;
using Base = std::pair<Bank, uint32_t>;

Base base_of(const Operand& operand) { return {operand.bank, operand.row}; }

bool is_mergeable(const Instruction& instruction) {
  const MemoryMode& mode = instruction.memory;
  return mode.space == Space::kShared && mode.kind != AccessKind::kAtomic &&
         !instruction.is_guarded && mode.scope == Scope::kNone && !mode.is_async && !mode.is_matrix;
}

void merge_run(const Run& run, const KnownBits& known_bits) {
  if (run.size() < 2) return;
  const KnownBits::Fact base = known_bits.of(run.front()->input(0));
  const bool is_load = run.front()->memory.kind == AccessKind::kLoad;
  for (const uint32_t unit : {16U, 8U}) {
    if ((1U << base.count) < unit) continue;
    std::map<uint64_t, Run> units;
    for (Instruction* access : run) {
      const MemoryMode& mode = access->memory;
      if (mode.width >= 4 && mode.width < unit && mode.issued_width == mode.width)
        units[(base.value + mode.offset) / unit].push_back(access);
    }
    for (const auto& [index, members] : units) {
      uint32_t bytes = 0;
      for (const Instruction* access : members)
        bytes |= low_bits(access->memory.width) << (base.value + access->memory.offset) % unit;
      if (count_lanes(bytes) < (is_load && unit == 16 ? 12 : unit)) continue;
      for (Instruction* access : members) access->memory.issued_width = 0;
      members.front()->memory.issued_width = unit;
    }
  }
}

}  // namespace

void merge_shared_accesses(std::vector<Instruction>& code, uint32_t register_count,
                           const Program& program) {
  if (std::ranges::none_of(code, is_mergeable)) return;
  const KnownBits known_bits(code, register_count, program);
  std::map<Base, Run> runs;
  AccessKind kind = AccessKind::kNone;
  const auto end_runs = [&] {
    for (const auto& [base, run] : std::exchange(runs, {})) merge_run(run, known_bits);
  };
  for (const BasicBlock& block : basic_blocks(code)) {
    for (Instruction& instruction : std::span(code).subspan(block.begin, block.end - block.begin)) {
      const MemoryMode& mode = instruction.memory;
      const bool may_be_shared = mode.kind != AccessKind::kNone &&
                                 (mode.space == Space::kShared || mode.space == Space::kGeneric);
      const bool is_fence = mode.scope != Scope::kNone && mode.kind == AccessKind::kNone;
      if (instruction.flow == Flow::kBarrier || instruction.flow == Flow::kCall || is_fence)
        end_runs();
      if (may_be_shared) {
        const Base base = base_of(instruction.input(0));
        if (mode.kind != kind || (kind != AccessKind::kLoad && !runs.contains(base))) end_runs();
        kind = mode.kind;
        if (is_mergeable(instruction)) runs[base].push_back(&instruction);
      }
      for (const Operand& output : instruction.outputs())
        if (const auto run = runs.extract(base_of(output))) merge_run(run.mapped(), known_bits);
    }
    end_runs();
  }
}

void mark_sibling_accesses(std::vector<Instruction>& code) {
  const auto is_piece = [](const Instruction& instruction) {
    const AccessKind kind = instruction.memory.kind;
    return (kind == AccessKind::kLoad || kind == AccessKind::kStore) &&
           !ptx::is_float(instruction.mode.type);
  };
  constexpr size_t kNeighbourhood = 48;
  for (size_t i = 0; i < code.size(); ++i) {
    if (!is_piece(code[i])) continue;
    const size_t end = std::min(code.size(), i + kNeighbourhood);
    for (size_t j = i - std::min(i, kNeighbourhood); j < end; ++j) {
      if (j == i || code[j].memory.kind != code[i].memory.kind ||
          code[j].memory.space != code[i].memory.space || code[j].location != code[i].location)
        continue;
      // From another base register, the distance is unknown.
      const bool shares_base = base_of(code[j].input(0)) == base_of(code[i].input(0));
      const int64_t distance = shares_base ? code[i].memory.offset - code[j].memory.offset : 15;
      if (distance > code[i].memory.sibling_bytes && distance < 16)
        code[i].memory.sibling_bytes = distance;
    }
  }
}

}  // namespace smemkit::sim
