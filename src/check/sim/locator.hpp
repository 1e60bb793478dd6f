// Finds the memory behind a warp's addresses, and refuses those that are out of bounds or
// misaligned.
#pragma once

#include <algorithm>
#include <bit>
#include <utility>

#include "check/sim/address_space.hpp"
#include "check/sim/executor.hpp"
#include "check/sim/observer.hpp"
#include "check/sim/warp.hpp"

namespace smemkit::sim {

// The instruction's first input is the address. Besides the spaces that observers see, a part may
// lie in kConst, or in kLocal with offsets into the warp's local memory.
class Locator {
 public:
  Locator(Warp& warp, const Instruction& instruction, LaneMask lanes, uint32_t used_bytes)
      : remaining_(lanes) {
    const MemoryMode& mode = instruction.memory;
    const Operand& address = instruction.input(0);
    warp.require_defined(instruction, address, lanes, UndefinedUse::Use::kAddress);
    part_.warp = &warp;
    part_.instruction = &instruction;
    part_.site = warp.site(instruction);
    part_.kind = mode.kind;
    part_.width = mode.width;
    part_.used_bytes = used_bytes & low_bits(mode.width);
    part_.continues = false;
    reach_ = std::bit_width(part_.used_bytes);

    const uint64_t offset = mode.offset + (mode.in_frame ? warp.frame().first_local_byte : 0);
    const Row* const words = warp.rows(address);
    const auto low = static_cast<uint32_t>(offset), high = static_cast<uint32_t>(offset >> 32);
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) low_[lane] = words[0][lane] + low;
    if (mode.space == Space::kShared || mode.space == Space::kLocal) return;
    for (uint32_t lane = 0; lane < kWarpSize; ++lane)
      high_[lane] = words[1][lane] + high + (low_[lane] < low ? 1 : 0);
  }

  // The next lanes that go to one object; null when there are no more.
  WarpAccess* next() {
    while (remaining_ != 0) {
      part_.lanes = remaining_;
      part_.space = part_.instruction->memory.space;
      if (part_.space != Space::kShared && part_.space != Space::kLocal) classify();
      remaining_ &= ~part_.lanes;
      if (part_.space == Space::kShared ? find_shared() : find_other()) {
        part_.continues = std::exchange(found_any_, true);
        return &part_;
      }
    }
    if (refused_ != 0) report_refusals();
    return nullptr;
  }

  LaneMask refused() const { return refused_; }

 private:
  uint64_t address(uint32_t lane) const { return uint64_t{high_[lane]} << 32 | low_[lane]; }

  // Narrows the part to the lanes whose addresses have the same upper half as the first's.
  void classify() {
    const uint32_t high = high_[first_lane(part_.lanes)];
    part_.lanes &= lanes_equal_to(high_, high);
    const bool is_generic = part_.space == Space::kGeneric;
    if (is_generic && high == kSharedWindow >> 32) {
      part_.space = Space::kShared;
    } else if ((is_generic && high == kLocalWindow >> 32) ||
               (part_.space == Space::kParam && high == 0)) {
      part_.space = Space::kLocal;
    } else {
      part_.space = Space::kGlobal;
    }
  }

  // Fills in the part's offsets from `base`, and their summary. False if any is misaligned.
  bool measure(uint32_t base) {
    Row& offsets = part_.offsets;
    const uint32_t first = low_[first_lane(part_.lanes)], width = part_.width;
    if (part_.lanes != kAllLanes) fill(offsets, first, kAllLanes);
    blend(offsets, low_, part_.lanes);
    uint32_t lowest = ~0U, highest = 0, any_bits = 0, strays = 0;
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
      strays |= offsets[lane] ^ (first + lane * width);
      any_bits |= offsets[lane];
      offsets[lane] -= base;
      lowest = std::min(lowest, offsets[lane]);
      highest = std::max(highest, offsets[lane]);
    }
    part_.lowest = lowest;
    part_.highest = highest;
    part_.is_contiguous = strays == 0;
    return (any_bits & (width - 1)) == 0;
  }

  bool find_shared() {
    part_.memory = part_.warp->block().shared().data.data();
    part_.allocation = nullptr;
    part_.window = 0;
    const uint32_t tag = shared_tag(low_[first_lane(part_.lanes)]);
    const SharedVariable* const variable = part_.warp->executor().shared_layout().tagged(tag);
    if (variable != nullptr && measure(tag << kTagShift) && part_.lowest >= variable->offset &&
        uint64_t{part_.highest} + reach_ <= variable->offset + variable->size)
      return true;
    return sift_shared();
  }

  bool find_other() {
    if (part_.space == Space::kLocal) {
      if (measure(0) && uint64_t{part_.highest} + reach_ <= part_.warp->frame().local_end())
        return true;
      return sift_local();
    }
    const uint64_t first = address(first_lane(part_.lanes));
    Allocation* const allocation = part_.warp->executor().launch().memory->find(first);
    if (allocation == nullptr || !allocation->contains(first, reach_) || is_forbidden(*allocation))
      return refuse_strays();
    if (allocation->kind == Allocation::Kind::kConstant) part_.space = Space::kConst;
    const uint64_t base = std::max(allocation->address, first >> 32 << 32);
    part_.allocation = allocation;
    part_.window = base - allocation->address;
    part_.memory = allocation->data + part_.window;
    if (measure(base) && part_.window + part_.highest + reach_ <= allocation->size) return true;
    return sift_global(*allocation, base);
  }

  bool is_forbidden(const Allocation& allocation) const {
    return part_.kind != AccessKind::kLoad && allocation.kind == Allocation::Kind::kConstant;
  }

  // The slow paths look at each lane, and return whether any is left in the part.
  bool sift_shared();
  bool sift_local();
  bool sift_global(const Allocation& allocation, uint64_t base);
  bool refuse_strays();
  void refuse(uint32_t lane, BadAccess::Problem problem);
  void refuse_if_misaligned(uint32_t lane);
  void report_refusals();

  WarpAccess part_;
  Row low_;
  Row high_;
  uint32_t reach_;  // bytes from an address to the end of the last one used
  LaneMask remaining_;
  LaneMask refused_ = 0;
  bool found_any_ = false;
  std::array<LaneMask, 3> problems_{};  // by BadAccess::Problem
  LaneMask refused_shared_ = 0;
  LaneMask refused_local_ = 0;
};

}  // namespace smemkit::sim
