// How the simulator's addresses are laid out. An address carries the identity of the object it was
// derived from, so an overrun is caught even where it lands in a neighbour.
#pragma once

#include <cstdint>

#include "check/ptx/type.hpp"

namespace smemkit::sim {

// Each device allocation starts a quarter of the way into a slot of its own. The host cannot
// dereference these addresses, as it could not a GPU's.
inline constexpr uint64_t kDeviceBase = uint64_t{1} << 60;
inline constexpr uint32_t kSlotBits = 38;
inline constexpr uint64_t kSlotLeadBytes = uint64_t{1} << (kSlotBits - 2);
inline constexpr uint64_t kMaxSlots = uint64_t{1} << (60 - kSlotBits);

// A generic address is one of these plus a 32-bit shared or local address.
inline constexpr uint64_t kSharedWindow = uint64_t{0x0E00'0001} << 32;
inline constexpr uint64_t kLocalWindow = uint64_t{0x0F00'0003} << 32;
// A function's address is this plus its index in the module.
inline constexpr uint64_t kFunctionWindow = uint64_t{0x0F00'0005} << 32;

// A shared address is the GPU's: an offset, with its block's rank in the cluster as the top byte.
inline constexpr uint32_t kRankShift = 24;

// An offset that has run below zero is still its block's.
constexpr uint32_t shared_rank(uint32_t address) {
  return (address + (1U << (kRankShift - 1))) >> kRankShift;
}
constexpr int32_t shared_offset(uint32_t address) {
  return static_cast<int32_t>(address - (shared_rank(address) << kRankShift));
}
constexpr uint32_t with_rank(uint32_t address, uint32_t rank) {
  return shared_offset(address) + (rank << kRankShift);
}

// A tag is the number, from 1, of the shared variable that an address derives from; 0 stands for
// any variable. Only a generic address holds it, in its upper word, which no program relies on.
inline constexpr uint32_t kMaxTag = 255;

constexpr uint64_t generic_shared(uint32_t address, uint32_t tag) {
  return kSharedWindow + (uint64_t{tag} << 32) + static_cast<int32_t>(address);
}
constexpr uint64_t windows_past_shared(uint64_t address) {
  return (address - kSharedWindow + (1U << 31)) >> 32;
}
constexpr bool is_shared(uint64_t address) { return windows_past_shared(address) <= kMaxTag; }
constexpr uint32_t shared_tag(uint64_t address) {
  return is_shared(address) ? windows_past_shared(address) : 0;
}

constexpr uint64_t generic_in_rank(uint64_t address, uint32_t rank) {
  return generic_shared(with_rank(address, rank), shared_tag(address));
}

// Constant memory counts as global.
constexpr ptx::Space space_of_generic(uint64_t address) {
  if (is_shared(address)) return ptx::Space::kShared;
  return address >> 32 == kLocalWindow >> 32 ? ptx::Space::kLocal : ptx::Space::kGlobal;
}

}  // namespace smemkit::sim
