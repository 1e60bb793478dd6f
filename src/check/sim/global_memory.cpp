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

// Calls visit(offset, bits) for each sector of a range, with a bit for each byte in the range.
template <class Visit>
void for_each_sector(uint64_t offset, uint64_t bytes, Visit visit) {
  for (const uint64_t end = offset + bytes; offset < end;) {
    const uint32_t skipped = offset % kSectorBytes;
    const uint32_t length = std::min<uint64_t>(kSectorBytes - skipped, end - offset);
    visit(offset, low_bits(length) << skipped);
    offset += length;
  }
}

}  // namespace

bool Allocation::is_written(uint64_t offset, uint64_t bytes) const {
  if (is_all_written()) return true;
  uint32_t missing = 0;
  for_each_sector(offset, bytes, [&](uint64_t at, uint32_t bits) {
    missing |= bits & ~sector(at).load(std::memory_order_relaxed);
  });
  return missing == 0;
}

void Allocation::set_written(uint64_t offset, uint64_t bytes, bool written) {
  if (written_.data() == nullptr || (written && is_all_written())) return;
  for_each_sector(offset, bytes, [&](uint64_t at, uint32_t bits) {
    const std::atomic_ref<uint32_t> word = sector(at);
    if (bits == ~0U) {
      word.store(written ? bits : 0, std::memory_order_relaxed);
    } else if (!written) {
      word.fetch_and(~bits, std::memory_order_relaxed);
    } else if ((word.load(std::memory_order_relaxed) & bits) != bits) {
      word.fetch_or(bits, std::memory_order_relaxed);
    }
  });
  if (!written || bytes == size) is_all_written_.store(written, std::memory_order_relaxed);
}

void Allocation::forget_writes() {
  written_ = ZeroedArray<uint32_t>(size / kSectorBytes + 1);
  is_all_written_ = false;
}

void Allocation::copy(uint64_t offset, const Allocation& from, uint64_t from_offset,
                      uint64_t bytes) {
  std::memmove(data + offset, from.data + from_offset, bytes);
  if (from.is_written(from_offset, bytes)) return set_written(offset, bytes);
  for_each_sector(from_offset, bytes, [&](uint64_t at, uint32_t bits) {
    const uint32_t length = std::popcount(bits);
    const uint32_t missing = from.unwritten(at, length);
    const uint64_t to = offset + (at - from_offset);
    set_written(to, length, missing != low_bits(length));
    if (missing == low_bits(length)) return;
    for (const uint32_t byte : Each(missing)) set_written(to + byte, 1, false);
  });
}

Allocation& GlobalMemory::allocate(Allocation::Kind kind, uint64_t bytes, std::string name) {
  if (bytes > 2 * kSlotLeadBytes) throw std::bad_alloc();
  auto allocation = std::make_unique<Allocation>();
  allocation->kind = kind;
  allocation->size = bytes;
  allocation->name = std::move(name);
  allocation->is_page_saved_ = ZeroedArray<uint8_t>(bytes / Journal::kPageBytes + 1);
  const uint64_t padded_bytes = bytes + kHostAlignment + kSectorBytes;
  if (allocation->is_on_host()) {
    allocation->host_pages_ = host_page_source_.take(padded_bytes);
    allocation->data = allocation->host_pages_.data;
    allocation->address = allocation->host_pages_.address;
    return *(on_host_[allocation->address] = std::move(allocation));
  }
  if (kind == Allocation::Kind::kDevice) {
    allocation->written_ = ZeroedArray<uint32_t>(bytes / kSectorBytes + 1);
    allocation->is_all_written_ = false;
  }
  allocation->storage_ = ZeroedArray<std::byte>(padded_bytes);
  std::byte* const storage = allocation->storage_.data();
  allocation->data = storage + -reinterpret_cast<uintptr_t>(storage) % kHostAlignment;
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

Allocation& GlobalMemory::register_host(void* begin, uint64_t bytes) {
  const uint64_t lead = reinterpret_cast<uintptr_t>(begin) % kSectorBytes;
  auto allocation = std::make_unique<Allocation>();
  allocation->kind = Allocation::Kind::kRegistered;
  allocation->data = static_cast<std::byte*>(begin) - lead;
  allocation->address = reinterpret_cast<uintptr_t>(allocation->data);
  allocation->size = lead + bytes;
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
  allocation.written_ = {};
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
