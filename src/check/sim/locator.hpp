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

inline void describe_request(WarpAccess& access, Warp& warp, const Instruction& instruction,
                             uint32_t used_bytes) {
  access.warp = &warp;
  access.instruction = &instruction;
  access.site = warp.site(instruction);
  access.kind = instruction.memory.kind;
  access.width = instruction.memory.width;
  access.used_bytes = used_bytes & low_bits(access.width);
  access.continues = false;
}

// Gives the access's lanes the offsets `addresses + addend`, and sums those up. False if one of
// them is misaligned.
inline bool measure(WarpAccess& access, const Row& addresses, uint32_t addend) {
  const uint32_t first = addresses[first_lane(access.lanes)], start = first + addend;
  Row deltas;
  for (uint32_t i = 0; i < kOctetsPerRow; ++i) octets(deltas)[i] = octets(addresses)[i] - first;
  if (access.lanes != kAllLanes) fill(deltas, 0, ~access.lanes);
  for (uint32_t i = 0; i < kOctetsPerRow; ++i)
    octets(access.offsets)[i] = octets(deltas)[i] + start;
  const Shape& shape =
      access.warp->executor().shapes().find(access.instruction->site, deltas, access.lanes);
  access.shape = &shape;
  access.lowest = start + shape.least;
  access.highest = start + shape.most;
  if (access.lowest > access.highest) [[unlikely]] {
    access.lowest = std::ranges::min(access.offsets);
    access.highest = std::ranges::max(access.offsets);
  }
  access.is_contiguous = shape.step == access.width;
  return ((shape.any_bits | start) & (access.width - 1)) == 0;
}

// True if all the access's lanes lie properly within one variable of their own block: that of the
// tag, or with none, the one that the first lane is in.
inline bool locate_in_variable(WarpAccess& access, const Row& addresses, uint32_t addend,
                               uint32_t tag) {
  access.space = Space::kShared;
  access.owner = &access.warp->block();
  access.memory = access.owner->shared().data.data();
  access.allocation = nullptr;
  access.window = 0;
  const SharedLayout& layout = access.warp->executor().shared_layout();
  if (!measure(access, addresses, addend - (access.owner->rank() << kRankShift))) return false;
  const SharedVariable* const variable = tag != 0 ? layout.tagged(tag) : layout.at(access.lowest);
  return variable != nullptr && access.lowest >= variable->offset &&
         uint64_t{access.highest} + std::bit_width(access.used_bytes) <=
             variable->offset + variable->size;
}

// The short way for an instruction that names the shared space; if it fails, a Locator is needed.
inline bool locate_plain_shared(WarpAccess& access, Warp& warp, const Instruction& instruction,
                                LaneMask lanes) {
  describe_request(access, warp, instruction, instruction.memory.used_bytes);
  access.lanes = lanes;
  const Operand& address = instruction.input(0);
  const Row* const words = warp.rows(address);
  uint32_t tag = instruction.memory.tag;
  if (tag == 0 && address.rows > 1) {
    if ((lanes & ~lanes_equal_to(words[1], words[1][first_lane(lanes)])) != 0) return false;
    tag = shared_tag(warp.value(address, first_lane(lanes)));
  }
  return warp.undefined_lanes(address) == 0 &&
         locate_in_variable(access, words[0], instruction.memory.offset, tag);
}

// The instruction's first input is the address. Besides the spaces that observers see, a part may
// lie in kConst, or in kLocal with offsets into the warp's local memory.
class Locator {
 public:
  Locator(Warp& warp, const Instruction& instruction, LaneMask lanes, uint32_t used_bytes)
      : remaining_(lanes), tag_(instruction.memory.tag) {
    const MemoryMode& mode = instruction.memory;
    const Operand& address = instruction.input(0);
    warp.require_defined(instruction, address, lanes, UndefinedUse::Use::kAddress);
    describe_request(part_, warp, instruction, used_bytes);
    reach_ = std::bit_width(part_.used_bytes);

    const uint64_t offset = mode.offset + (mode.in_frame ? warp.frame().first_local_byte : 0);
    const Row* const words = warp.rows(address);
    const auto low = static_cast<uint32_t>(offset), high = static_cast<uint32_t>(offset >> 32);
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) low_[lane] = words[0][lane] + low;
    has_high_words_ =
        mode.space == Space::kShared ? tag_ == 0 && address.rows > 1 : mode.space != Space::kLocal;
    if (!has_high_words_) return;
    for (uint32_t lane = 0; lane < kWarpSize; ++lane)
      high_[lane] = words[1][lane] + high + (low_[lane] < low ? 1 : 0);
  }

  // The next lanes that go to one object; null when there are no more.
  WarpAccess* next() {
    while (remaining_ != 0) {
      part_.lanes = remaining_;
      part_.space = part_.instruction->memory.space;
      if (has_high_words_) classify();
      remaining_ &= ~part_.lanes;
      if (part_.space == Space::kShared ? locate_in_variable(part_, low_, 0, tag_) || sift_shared()
                                        : find_other()) {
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
    const uint64_t first = address(first_lane(part_.lanes));
    if (part_.space == Space::kShared || (is_generic && is_shared(first))) {
      part_.space = Space::kShared;
      tag_ = shared_tag(first);
    } else if ((is_generic && high == kLocalWindow >> 32) ||
               (part_.space == Space::kParam && high == 0)) {
      part_.space = Space::kLocal;
    } else {
      part_.space = Space::kGlobal;
    }
  }

  bool measure_from(uint32_t base) { return measure(part_, low_, -base); }

  bool find_other() {
    if (part_.space == Space::kLocal) {
      const uint32_t tag = local_tag(low_[first_lane(part_.lanes)]);
      const Slot array = part_.warp->frame().local_array(tag);
      if (measure_from(tag << kLocalTagShift) && part_.lowest >= array.offset &&
          uint64_t{part_.highest} + reach_ <= array.offset + array.size)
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
    if (measure_from(base) && part_.window + part_.highest + reach_ <= allocation->size &&
        allocation->holes.empty())
      return true;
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
  uint32_t tag_;  // of a part in shared memory
  bool has_high_words_;
  LaneMask refused_ = 0;
  bool found_any_ = false;
  std::array<LaneMask, 3> problems_{};  // by BadAccess::Problem
  LaneMask refused_shared_ = 0;
  LaneMask refused_local_ = 0;
};

}  // namespace smemkit::sim
