#include "check/analysis/race/async_copies.hpp"

#include <algorithm>

namespace smemkit::analysis {

using sim::Each;

void AsyncCopies::clear() {
  if (!empty()) words_.clear();
  warps_.clear();
  in_flight_ = 0;
}

void AsyncCopies::issue(const Footprint& destination) {
  const uint32_t index = index_of(destination.stamp.warp);
  if (warps_.size() <= index) warps_.resize(index + 1);
  words_.resize(shared_bytes_ / 4 + 1);
  warps_[index].copies.push_back({destination, warps_[index].open_groups});
  ++in_flight_;
  for (const uint32_t lane : Each(destination.lanes)) {
    for (uint32_t byte = 0; byte < destination.stamp.width(); byte += 4) {
      Word& word = words_[(destination.offsets[lane] + byte) / 4];
      word = {word.copies + 1, lane, destination.stamp};
    }
  }
}

void AsyncCopies::commit(uint32_t warp, sim::LaneMask lanes) {
  if (warp >= warps_.size()) return;
  for (const uint32_t lane : Each(lanes)) ++warps_[warp].open_groups[lane];
}

std::vector<Footprint> AsyncCopies::wait(uint32_t warp, sim::LaneMask lanes,
                                         uint32_t groups_left_pending) {
  std::vector<Footprint> completed;
  if (warp >= warps_.size()) return completed;
  Warp& state = warps_[warp];
  for (Copy& copy : state.copies) {
    sim::LaneMask done = 0;
    for (const uint32_t lane : Each(copy.destination.lanes & lanes)) {
      if (state.open_groups[lane] - copy.groups[lane] <= groups_left_pending) continue;
      done |= sim::lane_bit(lane);
      for (uint32_t byte = 0; byte < copy.destination.stamp.width(); byte += 4)
        --words_[(copy.destination.offsets[lane] + byte) / 4].copies;
    }
    if (done == 0) continue;
    completed.push_back(copy.destination);
    completed.back().lanes = done;
    copy.destination.lanes &= ~done;
  }
  in_flight_ -=
      std::erase_if(state.copies, [](const Copy& copy) { return copy.destination.lanes == 0; });
  return completed;
}

void AsyncCopies::find_conflicts(const Footprint& access, std::vector<Conflict>& conflicts) const {
  const uint32_t width = access.stamp.width();
  for (uint32_t byte = 0; byte < width; byte += 4) {
    if ((access.used_bytes >> byte & 0xF) == 0) continue;
    for (const uint32_t lane : Each(access.lanes)) {
      const uint32_t offset = access.offsets[lane] + byte;
      if (const Word& word = words_[offset / 4]; word.copies != 0)
        conflicts.push_back({word.stamp, word.lane, lane, offset, std::min(width, 4U)});
    }
  }
}

std::optional<std::pair<Stamp, uint32_t>> AsyncCopies::in_flight_at(uint32_t offset,
                                                                    uint32_t bytes) const {
  for (uint32_t byte = 0; byte < bytes && !empty(); byte += 4)
    if (const Word& word = words_[(offset + byte) / 4]; word.copies != 0)
      return std::pair(word.stamp, word.lane);
  return std::nullopt;
}

}  // namespace smemkit::analysis
