#include "check/sim/global_memory.hpp"

#include <algorithm>
#include <cstring>

#include "check/sim/address_space.hpp"
#include "check/sim/journal.hpp"

namespace smemkit::sim {
namespace {

// A freed slot rests this long, so that a dangling pointer is recognised for what it is.
constexpr size_t kRestingSlots = 1 << 16;
constexpr uint64_t kHostAlignment = 512;

std::byte* aligned(std::byte* storage) {
  return storage + -reinterpret_cast<uintptr_t>(storage) % kHostAlignment;
}

}  // namespace

void Allocation::copy(uint64_t offset, const Allocation& from, uint64_t from_offset,
                      uint64_t bytes) {
  std::memmove(data + offset, from.data + from_offset, bytes);
  definedness.copy(offset, from.definedness, from_offset, bytes);
}

bool Allocation::meets_hole(uint64_t offset, uint64_t bytes) const {
  return std::ranges::any_of(
      holes, [&](const Hole& hole) { return offset < hole.end && hole.begin < offset + bytes; });
}

void Allocation::grow_to(uint64_t bytes) {
  if (bytes <= size) return;
  ZeroedArray<std::byte> larger(bytes + kHostAlignment + kSectorBytes);
  ZeroedArray<uint8_t> pages(bytes / Journal::kPageBytes + 1);
  Definedness kept;
  kept.reset(size, false);
  kept.copy(0, definedness, 0, size);
  definedness.reset(bytes, false);
  definedness.copy(0, kept, 0, size);
  data = static_cast<std::byte*>(std::memcpy(aligned(larger.data()), data, size));
  storage_ = std::move(larger);
  is_page_saved_ = std::move(pages);
  size = bytes;
}

Allocation& GlobalMemory::allocate(Allocation::Kind kind, uint64_t bytes, std::string name) {
  if (bytes > 2 * kSlotLeadBytes) throw std::bad_alloc();
  auto allocation = std::make_unique<Allocation>();
  allocation->kind = kind;
  allocation->size = bytes;
  allocation->name = std::move(name);
  allocation->definedness.reset(bytes, kind != Allocation::Kind::kDevice);
  allocation->is_page_saved_ = ZeroedArray<uint8_t>(bytes / Journal::kPageBytes + 1);
  const uint64_t padded_bytes = bytes + kHostAlignment + kSectorBytes;
  if (allocation->is_on_host()) {
    allocation->host_pages_ = host_page_source_.take(padded_bytes);
    allocation->data = allocation->host_pages_.data;
    allocation->address = allocation->host_pages_.address;
    return *(on_host_[allocation->address] = std::move(allocation));
  }
  allocation->storage_ = ZeroedArray<std::byte>(padded_bytes);
  allocation->data = aligned(allocation->storage_.data());
  size_t slot = slots_.size();
  if (freed_slots_.size() > kRestingSlots) {
    slot = freed_slots_.front();
    freed_slots_.pop_front();
  } else {
    if (slot == kMaxSlots) throw std::bad_alloc();
    slots_.emplace_back();
  }
  allocation->address = kDeviceBase + (slot << kSlotBits) + kSlotLeadBytes;
  return *(slots_[slot] = std::move(allocation));
}

Allocation& GlobalMemory::reserve(uint64_t bytes) {
  if (bytes > 2 * kSlotLeadBytes) throw std::bad_alloc();
  Allocation& range = allocate(Allocation::Kind::kDevice, 0);
  range.is_reserved_range = true;
  return range;
}

Allocation& GlobalMemory::register_host(void* begin, uint64_t bytes) {
  const uint64_t lead = reinterpret_cast<uintptr_t>(begin) % kSectorBytes;
  auto allocation = std::make_unique<Allocation>();
  allocation->kind = Allocation::Kind::kRegistered;
  allocation->data = static_cast<std::byte*>(begin) - lead;
  allocation->address = reinterpret_cast<uintptr_t>(allocation->data);
  allocation->size = lead + bytes;
  allocation->definedness.reset(allocation->size, true);
  allocation->is_page_saved_ = ZeroedArray<uint8_t>(allocation->size / Journal::kPageBytes + 1);
  return *(on_host_[allocation->address] = std::move(allocation));
}

void GlobalMemory::free(Allocation& allocation) {
  if (allocation.kind == Allocation::Kind::kRegistered) {
    const uint64_t address = allocation.address;
    on_host_.erase(address);
    return;
  }
  allocation.is_freed = true;
  allocation.data = nullptr;
  allocation.storage_ = {};
  allocation.definedness.release();
  allocation.is_page_saved_ = {};
  if (!allocation.is_on_host())
    return freed_slots_.push_back((allocation.address - kDeviceBase) >> kSlotBits);
  allocation.host_pages_.discard();
  freed_on_host_.push_back(allocation.address);
  if (freed_on_host_.size() <= kRestingHostAllocations) return;
  on_host_.erase(freed_on_host_.front());
  freed_on_host_.pop_front();
}

Allocation* GlobalMemory::find(uint64_t address) const {
  if (address >= kDeviceBase) {
    const uint64_t slot = (address - kDeviceBase) >> kSlotBits;
    return slot < slots_.size() ? slots_[slot].get() : nullptr;
  }
  const auto after = on_host_.upper_bound(address);
  if (after == on_host_.begin()) return nullptr;
  Allocation& nearest = *std::prev(after)->second;
  const uint64_t slack = nearest.kind == Allocation::Kind::kRegistered ? 0 : kHostAlignment;
  return address - nearest.address < nearest.size + slack ? &nearest : nullptr;
}

std::vector<Allocation*> GlobalMemory::live_allocations() const {
  std::vector<Allocation*> live;
  for (const auto& allocation : slots_)
    if (!allocation->is_freed) live.push_back(allocation.get());
  for (const auto& [address, allocation] : on_host_)
    if (!allocation->is_freed) live.push_back(allocation.get());
  return live;
}

}  // namespace smemkit::sim
