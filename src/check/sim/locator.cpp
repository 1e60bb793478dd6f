#include "check/sim/locator.hpp"

#include "check/sim/shared_place.hpp"

namespace smemkit::sim {

using Problem = BadAccess::Problem;

void Locator::refuse(uint32_t lane, Problem problem) {
  const LaneMask bit = lane_bit(lane);
  part_.lanes &= ~bit;
  refused_ |= bit;
  problems_[static_cast<size_t>(problem)] |= bit;
  if (part_.space == Space::kShared) {
    refused_shared_ |= bit;
    high_[lane] = generic_shared(low_[lane], tag_) >> 32;
  }
  if (part_.space == Space::kLocal) refused_local_ |= bit;
}

void Locator::refuse_if_misaligned(uint32_t lane) {
  if (low_[lane] % part_.width == 0) return;
  refuse(lane, Problem::kMisaligned);
  if (part_.kind != AccessKind::kStore) return;
  // What the store was meant to write counts as written, so that this fault breeds no other.
  if (part_.space == Space::kShared) {
    std::fill_n(&part_.owner->shared().undefined_bits[low_[lane]], part_.width, std::byte{0});
  } else if (part_.space == Space::kGlobal) {
    const uint64_t offset = address(lane) - part_.allocation->address;
    if (Journal* const journal = part_.warp->executor().journal())
      for (const uint64_t end : {offset, offset + part_.width - 1})
        journal->before_write(*part_.allocation, end);
    part_.allocation->set_written(offset, part_.width);
  }
}

bool Locator::sift_shared() {
  const SharedLayout& layout = part_.warp->executor().shared_layout();
  Block& own = part_.warp->block();
  const MemoryMode& mode = part_.instruction->memory;
  if (mode.space == Space::kShared && !mode.is_cluster_wide)
    for (const uint32_t lane : Each(part_.lanes))
      low_[lane] = in_own_block({*part_.warp, part_.site, lane_bit(lane)}, low_[lane],
                                part_.instruction->input(0));
  uint32_t first = low_[first_lane(part_.lanes)];
  part_.owner = &own.resolve(first);
  part_.memory = part_.owner->shared().data.data();
  if (part_.owner != &own && part_.kind != AccessKind::kLoad) {
    part_.owner->note_signal();
    part_.warp->executor().note_global_write();
  }
  for (const uint32_t lane : Each(part_.lanes)) {
    uint32_t address = low_[lane];
    if (&own.resolve(address) != part_.owner) {  // it gets a turn of its own
      part_.lanes &= ~lane_bit(lane);
      remaining_ |= lane_bit(lane);
      continue;
    }
    low_[lane] = address;
    if (!layout.allows(low_[lane], reach_, tag_)) {
      refuse(lane, Problem::kOutOfBounds);
      continue;
    }
    refuse_if_misaligned(lane);
  }
  return part_.lanes != 0 && measure_from(0);
}

bool Locator::sift_local() {
  for (const uint32_t lane : Each(part_.lanes)) {
    const Slot array = part_.warp->local_array(local_tag(low_[lane]), lane);
    const int64_t offset = local_offset(low_[lane]);
    if (offset < array.offset || offset + reach_ > array.offset + array.size) {
      refuse(lane, Problem::kOutOfBounds);
      continue;
    }
    refuse_if_misaligned(lane);
    if (has_lane(part_.lanes, lane)) low_[lane] = offset;
  }
  return part_.lanes != 0 && measure_from(0);
}

// Lanes outside the allocation get a turn of their own: they may belong to another.
bool Locator::sift_global(const Allocation& allocation, uint64_t base) {
  for (const uint32_t lane : Each(part_.lanes)) {
    if (allocation.contains(address(lane), reach_)) {
      refuse_if_misaligned(lane);
    } else {
      part_.lanes &= ~lane_bit(lane);
      remaining_ |= lane_bit(lane);
    }
  }
  return part_.lanes != 0 && measure_from(base);
}

bool Locator::refuse_strays() {
  const GlobalMemory& memory = *part_.warp->executor().launch().memory;
  for (const uint32_t lane : Each(part_.lanes)) {
    const Allocation* const allocation = memory.find(address(lane));
    if (allocation == nullptr || !allocation->contains(address(lane), reach_)) {
      refuse(lane, Problem::kOutOfBounds);
    } else if (is_forbidden(*allocation)) {
      refuse(lane, Problem::kReadOnly);
    }
  }
  remaining_ |= part_.lanes;
  return false;
}

void Locator::report_refusals() {
  const std::pair<Space, LaneMask> spaces[] = {
      {Space::kShared, refused_shared_},
      {Space::kLocal, refused_local_},
      {Space::kGlobal, ~(refused_shared_ | refused_local_)}};
  for (const Problem problem : {Problem::kOutOfBounds, Problem::kMisaligned, Problem::kReadOnly}) {
    for (const auto& [space, in_space] : spaces) {
      const LaneMask lanes = problems_[static_cast<size_t>(problem)] & in_space;
      if (lanes == 0) continue;
      const uint32_t lane = first_lane(lanes);
      part_.warp->executor().notify(&Observer::on_bad_access,
                                    BadAccess{{*part_.warp, part_.site, lanes},
                                              problem,
                                              space,
                                              part_.kind,
                                              part_.width,
                                              space == Space::kLocal ? low_[lane] : address(lane)});
    }
  }
}

}  // namespace smemkit::sim
