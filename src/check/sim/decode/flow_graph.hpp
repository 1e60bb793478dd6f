// The basic blocks of a function's code.
#pragma once

#include <cstdint>
#include <vector>

#include "check/sim/instruction.hpp"

namespace smemkit::sim {

struct BasicBlock {
  uint32_t begin = 0;
  uint32_t end = 0;
  std::vector<uint32_t> successors;  // a branch's target comes before the fall-through
  std::vector<uint32_t> predecessors;
};

// In the order of the code, whose last instruction does not fall through.
std::vector<BasicBlock> basic_blocks(const std::vector<Instruction>& code);

// Of the reachable blocks.
std::vector<uint32_t> reverse_post_order(const std::vector<BasicBlock>& blocks);

}  // namespace smemkit::sim
