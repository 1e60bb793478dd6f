#include "check/analysis/cost_model.hpp"

#include <algorithm>

#include "check/sim/global_memory.hpp"

namespace smemkit::analysis {
namespace {

using sim::Each;
using sim::kWarpSize;
using sim::LaneMask;

bool partners_agree(const SharedRequest& request, uint32_t distance) {
  for (const uint32_t lane : Each(request.lanes))
    if (sim::has_lane(request.lanes, lane ^ distance) &&
        request.offsets[lane] != request.offsets[lane ^ distance])
      return false;
  return true;
}

// The banks serve this many consecutive lanes at a time. A wide load serves twice as many if its
// lanes pair up, across the whole warp, with a neighbour or a neighbour but one.
uint32_t group_size(const SharedRequest& request) {
  if (request.width <= kBankBytes) return kWarpSize;
  const bool pairs_up =
      request.is_plain_load && (partners_agree(request, 1) || partners_agree(request, 2));
  return kBanks * kBankBytes / request.width * (pairs_up ? 2 : 1);
}

// One lane for each distinct word in the group's fullest bank. Since wide accesses are aligned,
// their first words tell for the others.
LaneMask longest_queue(const sim::Row& offsets, LaneMask group) {
  std::array<LaneMask, kBanks> queues{};
  LaneMask longest = 0;
  uint32_t length = 0;
  for (const uint32_t lane : Each(group)) {
    const uint32_t word = offsets[lane] / kBankBytes;
    LaneMask& queue = queues[word % kBanks];
    LaneMask others = queue;
    while (others != 0 && offsets[sim::first_lane(others)] / kBankBytes != word)
      others &= others - 1;
    if (others != 0) continue;
    const bool was_empty = queue == 0;
    queue |= sim::lane_bit(lane);
    if (length == 0 || (!was_empty && sim::count_lanes(queue) > length)) {
      longest = queue;
      length = sim::count_lanes(queue);
    }
  }
  return longest;
}

template <class Visit>
void for_each_queue(const SharedRequest& request, Visit visit) {
  const uint32_t size = group_size(request);
  for (uint32_t first = 0; first < kWarpSize; first += size)
    if (const LaneMask group = request.lanes & sim::low_bits(size) << first)
      visit(longest_queue(request.offsets, group));
}

}  // namespace

Cost bank_cost(const SharedRequest& request) {
  Cost cost;
  for_each_queue(request, [&](LaneMask queue) {
    cost.actual += sim::count_lanes(queue);
    ++cost.ideal;
  });
  return cost;
}

LaneMask worst_bank_lanes(const SharedRequest& request) {
  LaneMask worst = 0;
  for_each_queue(request, [&](LaneMask queue) {
    if (sim::count_lanes(queue) > sim::count_lanes(worst)) worst = queue;
  });
  return worst;
}

Cost sector_cost(const sim::Row& offsets, LaneMask lanes, uint32_t width) {
  std::array<uint32_t, kWarpSize> sorted;
  uint32_t count = 0;
  for (const uint32_t lane : Each(lanes)) sorted[count++] = offsets[lane];
  if (!std::is_sorted(sorted.begin(), sorted.begin() + count))
    std::sort(sorted.begin(), sorted.begin() + count);
  uint32_t sectors = 0, bytes = 0;
  for (uint32_t i = 0; i < count; ++i) {
    sectors += i == 0 || sorted[i] / sim::kSectorBytes != sorted[i - 1] / sim::kSectorBytes;
    bytes += i == 0 || sorted[i] != sorted[i - 1] ? width : 0;
  }
  return {sectors, (bytes + sim::kSectorBytes - 1) / sim::kSectorBytes};
}

}  // namespace smemkit::analysis
