#include "check/sim/decode/flow_graph.hpp"

#include <algorithm>
#include <utility>

namespace smemkit::sim {

std::vector<BasicBlock> basic_blocks(const std::vector<Instruction>& code) {
  std::vector<bool> starts_block(code.size() + 1);
  starts_block[0] = true;
  for (size_t i = 0; i < code.size(); ++i) {
    if (code[i].flow == Flow::kBranch) starts_block[code[i].target] = true;
    if (code[i].flow == Flow::kBranch || !code[i].falls_through()) starts_block[i + 1] = true;
  }
  std::vector<BasicBlock> blocks;
  std::vector<uint32_t> block_of(code.size());
  for (uint32_t i = 0; i < code.size(); ++i) {
    if (starts_block[i]) blocks.push_back({.begin = i});
    blocks.back().end = i + 1;
    block_of[i] = blocks.size() - 1;
  }
  for (uint32_t index = 0; index < blocks.size(); ++index) {
    BasicBlock& block = blocks[index];
    const Instruction& last = code[block.end - 1];
    if (last.flow == Flow::kBranch) block.successors.push_back(block_of[last.target]);
    if (last.falls_through()) block.successors.push_back(index + 1);
    for (const uint32_t successor : block.successors)
      blocks[successor].predecessors.push_back(index);
  }
  return blocks;
}

std::vector<uint32_t> reverse_post_order(const std::vector<BasicBlock>& blocks) {
  std::vector<uint32_t> order;
  std::vector<bool> seen(blocks.size());
  std::vector<std::pair<uint32_t, size_t>> stack = {{0, 0}};
  seen[0] = true;
  while (!stack.empty()) {
    auto& [block, visited] = stack.back();
    if (visited == blocks[block].successors.size()) {
      order.push_back(block);
      stack.pop_back();
    } else if (const uint32_t next = blocks[block].successors[visited++]; !seen[next]) {
      seen[next] = true;
      stack.emplace_back(next, 0);
    }
  }
  std::ranges::reverse(order);
  return order;
}

}  // namespace smemkit::sim
