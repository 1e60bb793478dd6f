// How the simulator's addresses are laid out. An address carries the identity of the object it was
// derived from, so an overrun is caught even where it lands in a neighbour.
#pragma once

#include <cstdint>

namespace smemkit::sim {

// Each device allocation starts a quarter of the way into a slot of its own. The host cannot
// dereference these addresses, as it could not a GPU's.
inline constexpr uint64_t kDeviceBase = uint64_t{1} << 60;
inline constexpr uint32_t kSlotBits = 38;
inline constexpr uint64_t kSlotLeadBytes = uint64_t{1} << (kSlotBits - 2);
inline constexpr uint64_t kMaxSlots = uint64_t{1} << (60 - kSlotBits);

// A generic address is one of these plus a 32-bit shared or local address.
inline constexpr uint64_t kSharedWindow = uint64_t{0x0F00'0001} << 32;
inline constexpr uint64_t kLocalWindow = uint64_t{0x0F00'0003} << 32;
// A function's address is this plus its index in the module.
inline constexpr uint64_t kFunctionWindow = uint64_t{0x0F00'0005} << 32;

// A shared address is the offset that the GPU would use, with the variable's number, from 1, in the
// top byte. Tag 0 stands for any variable.
inline constexpr uint32_t kTagShift = 24;
inline constexpr uint32_t kMaxTag = 254;

constexpr uint32_t shared_tag(uint32_t address) {
  return (address + (1U << (kTagShift - 1))) >> kTagShift;
}
constexpr int32_t shared_offset(uint32_t address) {
  return static_cast<int32_t>(address - (shared_tag(address) << kTagShift));
}

// An address in another block of the cluster has that block's rank, plus one, above the offset.
inline constexpr uint32_t kPeerShift = 18;
inline constexpr uint32_t kNoSuchPeer = 31;

constexpr uint32_t shared_peer(uint32_t address) {
  return shared_offset(address) < 0 ? 0 : shared_offset(address) >> kPeerShift;
}
constexpr uint32_t with_peer(uint32_t address, uint32_t peer) {
  return address + ((peer - shared_peer(address)) << kPeerShift);
}

}  // namespace smemkit::sim
