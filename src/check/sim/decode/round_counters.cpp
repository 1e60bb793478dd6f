// Threads that skip a loop's barrier in one round meet the others there in the next, at the same
// instruction. Only a count of their rounds tells them apart.
//
// Nested loops may share their first block, as when a spin opens a round. The inner loop's way back
// cannot be reached from the barrier, so a round ends only on the ways back that can.
#include <algorithm>
#include <map>

#include "check/sim/decode/flow_graph.hpp"
#include "check/sim/decode/insertions.hpp"
#include "check/sim/decode/passes.hpp"
#include "check/sim/isa/lanewise.hpp"

namespace smemkit::sim {
namespace {

using Blocks = std::vector<BasicBlock>;
using BlockList = std::vector<uint32_t>;

bool may_meet_block(const Instruction& instruction) {
  return instruction.flow == Flow::kCall ||
         (instruction.flow == Flow::kBarrier && instruction.is_aligned);
}

// The blocks that lead to `latch` without passing `header`. Empty if the entry does, as then the
// edge between the two closes no loop.
std::vector<bool> loop_body(const Blocks& blocks, uint32_t header, uint32_t latch) {
  std::vector<bool> is_inside(blocks.size());
  is_inside[header] = true;
  for (BlockList pending = {latch}; !pending.empty();) {
    const uint32_t block = pending.back();
    pending.pop_back();
    if (is_inside[block]) continue;
    if (block == 0) return {};
    is_inside[block] = true;
    pending.insert(pending.end(), blocks[block].predecessors.begin(),
                   blocks[block].predecessors.end());
  }
  return is_inside;
}

// Whether ways join at the latch only to go back. The compiler does that to nested loops too,
// while the rounds of one loop end in its step and test.
bool is_bare_junction(const std::vector<Instruction>& code, const Blocks& blocks, uint32_t latch) {
  const auto is_bare = [](const Instruction& instruction) {
    return instruction.flow == Flow::kBranch ? !instruction.is_guarded
                                             : instruction.algebra == Algebra::kCopy;
  };
  for (size_t steps = 0; steps < blocks.size(); ++steps) {
    const BasicBlock& block = blocks[latch];
    if (!std::all_of(&code[block.begin], &code[block.end - 1] + 1, is_bare)) return false;
    if (block.predecessors.size() != 1) break;
    latch = block.predecessors.front();
  }
  return true;
}

uint32_t successor_of(uint32_t round) { return round + 1; }

class RoundCounters {
 public:
  RoundCounters(std::vector<Instruction>& code, Symbols& symbols)
      : code_(code), symbols_(symbols), blocks_(basic_blocks(code)), insertions_(code) {}

  void add() && {
    std::vector<bool> is_passed(blocks_.size());
    for (const uint32_t block : reverse_post_order(blocks_)) {
      const auto comes_later = [&](uint32_t from) { return !is_passed[from]; };
      if (std::ranges::any_of(blocks_[block].predecessors, comes_later)) count_rounds_of(block);
      is_passed[block] = true;
    }
    std::move(insertions_).apply();
  }

 private:
  void count_rounds_of(uint32_t header) {
    BlockList entries;
    std::map<uint32_t, BlockList> latches_by_meeting;
    for (const uint32_t from : blocks_[header].predecessors) {
      const std::vector<bool> body = loop_body(blocks_, header, from);
      if (body.empty()) entries.push_back(from);
      for (uint32_t block = 0; block < body.size(); ++block)
        for (uint32_t at = blocks_[block].begin; body[block] && at < blocks_[block].end; ++at)
          if (may_meet_block(code_[at])) latches_by_meeting[at].push_back(from);
    }
    std::map<BlockList, Operand> counters;
    for (const auto& [meeting, latches] : latches_by_meeting) {
      const auto is_junction = [&](uint32_t at) { return is_bare_junction(code_, blocks_, at); };
      if (entries.empty() || std::ranges::any_of(latches, is_junction)) continue;
      const auto [counter, is_new] = counters.try_emplace(latches);
      if (is_new) counter->second = add_counter(header, entries, latches);
      code_[meeting].operands.push_back(counter->second);
    }
  }

  // A latch may go on within the round, so it only says which round would come next.
  Operand add_counter(uint32_t header, const BlockList& entries, const BlockList& latches) {
    const Operand round = symbols_.new_register(Type::kU32, false);
    const Operand next = symbols_.new_register(Type::kU32, false);
    const auto put = [&](uint32_t position, Handler handler, Operand to, Operand from) {
      insertions_.before(position, handler, {to}, {from}).is_guarded = false;
    };
    put(blocks_[header].begin, run_register_copy, round, next);
    for (const uint32_t entry : entries) put(blocks_[entry].end - 1, run_register_copy, next, {});
    for (const uint32_t latch : latches)
      put(blocks_[latch].end - 1, isa::Lanewise<successor_of>::handler(), next, round);
    return round;
  }

  std::vector<Instruction>& code_;
  Symbols& symbols_;
  Blocks blocks_;
  Insertions insertions_;
};

}  // namespace

void count_rounds_of_barriers(std::vector<Instruction>& code, Symbols& symbols) {
  if (std::ranges::any_of(code, may_meet_block)) RoundCounters(code, symbols).add();
}

}  // namespace smemkit::sim
