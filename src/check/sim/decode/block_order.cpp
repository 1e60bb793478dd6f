// The compiler places cold code anywhere. A warp runs its earliest path first, so lanes only meet
// again if each block comes after all that lead to it, and a loop's exits after the whole loop.
#include <algorithm>
#include <iterator>

#include "check/sim/decode/flow_graph.hpp"
#include "check/sim/decode/passes.hpp"

namespace smemkit::sim {
namespace {

constexpr uint32_t kUnreachable = ~0U;

// A block, or the jump that is added to end a loop with several backward branches.
struct Piece {
  std::vector<uint32_t> key;  // the ranks of its loops' headers, outermost first, then its own
  uint32_t block;
  bool is_latch;
};

std::vector<Piece> sorted_pieces(const std::vector<BasicBlock>& blocks,
                                 const std::vector<uint32_t>& order,
                                 const std::vector<uint32_t>& rank) {
  std::vector<Piece> pieces;
  std::vector<std::vector<uint32_t>> loops(blocks.size());
  for (const uint32_t header : order) {
    const auto is_inside = [&](uint32_t block) {
      return rank[block] != kUnreachable && rank[block] >= rank[header];
    };
    std::vector<uint32_t> pending;
    std::ranges::copy_if(blocks[header].predecessors, std::back_inserter(pending), is_inside);
    if (!pending.empty()) loops[header].push_back(rank[header]);
    if (pending.size() > 1) {
      pieces.push_back({loops[header], header, true});
      pieces.back().key.push_back(kUnreachable);
    }
    while (!pending.empty()) {
      const uint32_t block = pending.back();
      pending.pop_back();
      if (!loops[block].empty() && loops[block].back() == rank[header]) continue;
      loops[block].push_back(rank[header]);
      std::ranges::copy_if(blocks[block].predecessors, std::back_inserter(pending), is_inside);
    }
    pieces.push_back({loops[header], header, false});
    pieces.back().key.push_back(rank[header]);
  }
  std::ranges::sort(pieces, {}, &Piece::key);
  return pieces;
}

}  // namespace

void order_blocks(std::vector<Instruction>& code) {
  const std::vector<BasicBlock> blocks = basic_blocks(code);
  const std::vector<uint32_t> order = reverse_post_order(blocks);
  std::vector<uint32_t> rank(blocks.size(), kUnreachable);
  for (uint32_t i = 0; i < order.size(); ++i) rank[order[i]] = i;
  const std::vector<Piece> pieces = sorted_pieces(blocks, order, rank);

  std::vector<uint32_t> piece_of(blocks.size()), latch_of(blocks.size(), kUnreachable);
  for (uint32_t i = 0; i < pieces.size(); ++i)
    (pieces[i].is_latch ? latch_of : piece_of)[pieces[i].block] = i;
  const auto destination = [&](uint32_t from, uint32_t to) {
    return rank[to] <= rank[from] && latch_of[to] != kUnreachable ? latch_of[to] : piece_of[to];
  };

  std::vector<Instruction> ordered;
  std::vector<uint32_t> starts;
  const auto jump_to = [&](uint32_t piece) {
    const Instruction& previous = ordered.back();
    ordered.push_back({.flow = Flow::kBranch,
                       .target = piece,
                       .in_user_code = previous.in_user_code,
                       .location = previous.location});
  };
  for (uint32_t i = 0; i < pieces.size(); ++i) {
    starts.push_back(ordered.size());
    const uint32_t index = pieces[i].block;
    if (pieces[i].is_latch) {
      jump_to(piece_of[index]);
      continue;
    }
    const BasicBlock& block = blocks[index];
    std::move(code.begin() + block.begin, code.begin() + block.end, std::back_inserter(ordered));
    Instruction& last = ordered.back();
    if (last.flow == Flow::kBranch) last.target = destination(index, block.successors.front());
    if (last.falls_through() && destination(index, index + 1) != i + 1)
      jump_to(destination(index, index + 1));
  }
  for (Instruction& instruction : ordered)
    if (instruction.flow == Flow::kBranch) instruction.target = starts[instruction.target];
  code = std::move(ordered);
}

}  // namespace smemkit::sim
