#include "check/diag/bank_model.hpp"

#include <bit>

namespace smemkit::diag {
namespace {

// `lanes` is not empty.
uint32_t first_lane(uint32_t lanes) { return std::countr_zero(lanes) % kLanes; }

bool partners_agree(const SharedRequest& request, uint32_t distance) {
  for (uint32_t rest = request.lanes; rest != 0; rest &= rest - 1) {
    const uint32_t lane = first_lane(rest), partner = lane ^ distance;
    if ((request.lanes >> partner & 1) != 0 && request.offsets[lane] != request.offsets[partner])
      return false;
  }
  return true;
}

// One lane for each distinct word in the group's fullest bank. Since wide accesses are aligned,
// their first words tell for the others.
uint32_t longest_queue(const LaneOffsets& offsets, uint32_t group) {
  std::array<uint32_t, kBanks> queues{};
  uint32_t longest = 0;
  int length = 0;
  for (; group != 0; group &= group - 1) {
    const uint32_t lane = first_lane(group), word = offsets[lane] / kBankBytes;
    uint32_t& queue = queues[word % kBanks];
    uint32_t others = queue;
    while (others != 0 && offsets[first_lane(others)] / kBankBytes != word) others &= others - 1;
    if (others != 0) continue;
    const bool was_empty = queue == 0;
    queue |= 1U << lane;
    if (length == 0 || (!was_empty && std::popcount(queue) > length)) {
      longest = queue;
      length = std::popcount(queue);
    }
  }
  return longest;
}

template <class Visit>
void for_each_queue(const SharedRequest& request, Visit visit) {
  const uint32_t size = group_size(request);
  for (uint32_t first = 0; first < kLanes; first += size)
    if (const uint32_t group = request.lanes & ~0U >> (kLanes - size) << first)
      visit(longest_queue(request.offsets, group));
}

}  // namespace

// A wide load serves twice as many if its lanes pair up, across the whole warp, with a neighbour or
// a neighbour but one.
uint32_t group_size(const SharedRequest& request) {
  if (request.width <= kBankBytes) return kLanes;
  const bool pairs_up =
      request.is_plain_load && (partners_agree(request, 1) || partners_agree(request, 2));
  return kBanks * kBankBytes / request.width * (pairs_up ? 2 : 1);
}

Cost bank_cost(const SharedRequest& request) {
  Cost cost;
  for_each_queue(request, [&](uint32_t queue) {
    cost.actual += std::popcount(queue);
    ++cost.ideal;
  });
  return cost;
}

uint32_t worst_bank_lanes(const SharedRequest& request) {
  uint32_t worst = 0;
  for_each_queue(request, [&](uint32_t queue) {
    if (std::popcount(queue) > std::popcount(worst)) worst = queue;
  });
  return worst;
}

}  // namespace smemkit::diag
