// Linear scan. A lane follows one path through the code and keeps to its own column of each row, so
// ordinary liveness holds even while a warp is divergent.
#include <algorithm>
#include <queue>
#include <utility>

#include "check/sim/decode/flow_graph.hpp"
#include "check/sim/decode/passes.hpp"

namespace smemkit::sim {
namespace {

struct Lifetime {
  uint32_t first = ~0U;
  uint32_t last = 0;
  std::vector<uint32_t> read_first_in;  // blocks
  std::vector<uint32_t> written_in;
  bool is_read = false;
  bool is_read_first = false;  // in the function

  void include(uint32_t position) {
    first = std::min(first, position);
    last = std::max(last, position);
  }
};

std::vector<Lifetime> scan_blocks(const std::vector<Instruction>& code,
                                  const std::vector<BasicBlock>& blocks,
                                  const std::vector<VirtualRegister>& registers) {
  std::vector<Lifetime> lifetimes(registers.size());
  for (uint32_t block = 0; block < blocks.size(); ++block) {
    const auto is_noted = [&](const std::vector<uint32_t>& list) {
      return !list.empty() && list.back() == block;
    };
    for (uint32_t position = blocks[block].begin; position < blocks[block].end; ++position) {
      const Instruction& instruction = code[position];
      const auto visit = [&](const Operand& operand, bool is_write) {
        if (!operand.is_register()) return;
        Lifetime& lifetime = lifetimes[operand.row];
        lifetime.include(position);
        lifetime.is_read |= !is_write;
        if (registers[operand.row].is_temporary || is_noted(lifetime.written_in)) return;
        if (is_write && !instruction.is_guarded) lifetime.written_in.push_back(block);
        if (!is_write && !is_noted(lifetime.read_first_in)) lifetime.read_first_in.push_back(block);
      };
      if (instruction.is_guarded) visit(instruction.guard, false);
      for (const Operand& operand : instruction.inputs()) visit(operand, false);
      for (const Operand& operand : instruction.outputs()) visit(operand, true);
    }
  }
  return lifetimes;
}

// Walks back from each read to the writes that reach it.
void extend_across_blocks(std::vector<Lifetime>& lifetimes, const std::vector<BasicBlock>& blocks) {
  std::vector<const Lifetime*> live_in(blocks.size());
  for (Lifetime& lifetime : lifetimes) {
    std::vector<uint32_t>& pending = lifetime.read_first_in;
    while (!pending.empty()) {
      const uint32_t block = pending.back();
      pending.pop_back();
      if (std::exchange(live_in[block], &lifetime) == &lifetime) continue;
      lifetime.include(blocks[block].begin);
      lifetime.is_read_first |= block == 0;
      for (const uint32_t predecessor : blocks[block].predecessors) {
        lifetime.include(blocks[predecessor].end - 1);
        if (!std::ranges::binary_search(lifetime.written_in, predecessor))
          pending.push_back(predecessor);
      }
    }
  }
}

}  // namespace

void allocate_registers(std::vector<Instruction>& code,
                        const std::vector<VirtualRegister>& registers, Function& function) {
  const std::vector<BasicBlock> blocks = basic_blocks(code);
  std::vector<Lifetime> lifetimes = scan_blocks(code, blocks, registers);
  extend_across_blocks(lifetimes, blocks);

  using Event = std::pair<uint32_t, uint32_t>;  // a position and a register
  std::vector<Event> births;
  for (uint32_t id = 0; id < registers.size(); ++id)
    if (lifetimes[id].first <= lifetimes[id].last) births.emplace_back(lifetimes[id].first, id);
  std::ranges::sort(births);
  std::priority_queue<Event, std::vector<Event>, std::greater<>> deaths;
  std::array<std::vector<uint32_t>, 5> free_rows;  // by a register's number of rows
  std::vector<uint32_t> row_of(registers.size());
  for (const auto& [position, id] : births) {
    for (; !deaths.empty() && deaths.top().first < position; deaths.pop())
      free_rows[registers[deaths.top().second].rows].push_back(row_of[deaths.top().second]);
    const uint32_t rows = registers[id].rows;
    if (free_rows[rows].empty())
      free_rows[rows].push_back(
          std::exchange(function.register_rows, function.register_rows + rows));
    row_of[id] = free_rows[rows].back();
    free_rows[rows].pop_back();
    deaths.emplace(lifetimes[id].last, id);
    for (uint32_t i = 0; lifetimes[id].is_read_first && i < rows; ++i)
      function.rows_read_first.push_back(row_of[id] + i);
  }

  const auto place = [&](Operand& operand) {
    if (operand.is_register()) operand.row = row_of[operand.row] + std::exchange(operand.part, 0);
  };
  for (Instruction& instruction : code) {
    if (instruction.memory.kind == AccessKind::kAtomic)
      instruction.memory.observes =
          std::ranges::any_of(instruction.outputs(),
                              [&](const Operand& output) { return lifetimes[output.row].is_read; });
    if (instruction.is_guarded) place(instruction.guard);
    instruction.register_rows = 0;
    for (Operand& operand : instruction.operands) {
      place(operand);
      for (uint32_t i = 0; operand.is_register() && i < operand.rows; ++i)
        instruction.register_rows |= filter_of(operand.row + i);
    }
  }
}

}  // namespace smemkit::sim
