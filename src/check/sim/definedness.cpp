#include "check/sim/definedness.hpp"

#include <span>

#include "check/sim/origin.hpp"

namespace smemkit::sim {
namespace {

uint32_t bytes_in_sector(uint64_t offset, uint32_t bytes) {
  return low_bits(bytes) << offset % kSectorBytes;
}

// The entries for a range of bytes, in an array that has one for every `unit` of them.
template <class T>
std::span<T> entries(const ZeroedArray<T>& array, uint32_t unit, uint64_t offset, uint64_t bytes) {
  return {&array[offset / unit], (bytes + unit - 1) / unit};
}

// Writing a zero over a zero would make its page cost memory.
template <class T>
void update(T& entry, T value) {
  const std::atomic_ref shared(entry);
  if (shared.load(std::memory_order_relaxed) != value)
    shared.store(value, std::memory_order_relaxed);
}

}  // namespace

void Definedness::reset(uint64_t size_bytes, bool is_defined) {
  release();
  size_bytes_ = size_bytes;
  marks_ = ZeroedArray<uint32_t>(size_bytes / kSectorBytes + 1);
  undefined_at_first_ = is_defined ? 0 : ~0U;
  is_all_defined_ = is_defined;
}

void Definedness::release() {
  marks_ = {};
  is_all_defined_ = true;
  published_details_ = nullptr;
  details_.reset();
}

bool Definedness::is_defined(uint64_t offset, uint64_t bytes) const {
  if (is_all_defined()) return true;
  uint32_t undefined = 0;
  for_each_sector(offset, bytes,
                  [&](uint64_t at, uint32_t length) { undefined |= undefined_bytes(at, length); });
  return undefined == 0;
}

uint64_t Definedness::next_undefined(uint64_t offset, uint64_t end) const {
  while (offset < end) {
    const uint32_t length = kSectorBytes - offset % kSectorBytes;
    if (const uint32_t undefined = undefined_bytes(offset, length))
      return std::min(offset + std::countr_zero(undefined), end);
    offset += length;
  }
  return end;
}

uint32_t Definedness::undefined_bits(uint64_t offset, uint32_t bytes) const {
  const uint32_t undefined = undefined_bytes(offset, bytes);
  uint32_t bits = bits_of_bytes(undefined);
  if (const Details* const known = details())
    for (const uint32_t byte : Each(undefined))
      bits &= ~(uint32_t{known->defined_bits[offset + byte]} << 8 * byte);
  return bits;
}

StoreId Definedness::store_at(uint64_t offset) const {
  const Details* const known = details();
  if (known == nullptr) return kNoStore;
  return std::atomic_ref(known->stores[offset / 4]).load(std::memory_order_relaxed);
}

void Definedness::mark(uint64_t offset, uint32_t bytes_of_sector, bool is_defined) {
  const std::atomic_ref<uint32_t> marks = sector(offset);
  const uint32_t wanted = is_defined ? undefined_at_first_ : ~undefined_at_first_;
  if (((marks.load(std::memory_order_relaxed) ^ wanted) & bytes_of_sector) == 0) return;
  if (bytes_of_sector == ~0U) {
    marks.store(wanted, std::memory_order_relaxed);
  } else if (wanted != 0) {
    marks.fetch_or(bytes_of_sector, std::memory_order_relaxed);
  } else {
    marks.fetch_and(~bytes_of_sector, std::memory_order_relaxed);
  }
  if (!is_defined) is_all_defined_.store(false, std::memory_order_relaxed);
}

void Definedness::define(uint64_t offset, uint64_t bytes) {
  if (is_all_defined()) return;
  for_each_sector(offset, bytes, [&](uint64_t at, uint32_t length) {
    mark(at, bytes_in_sector(at, length), true);
  });
  if (bytes == size_bytes_) is_all_defined_.store(true, std::memory_order_relaxed);
}

Definedness::Details& Definedness::make_details() {
  const std::lock_guard lock(details_mutex_);
  if (!details_) {
    details_ = std::make_unique<Details>(
        Details{ZeroedArray<StoreId>(size_bytes_ / 4 + 1), ZeroedArray<uint8_t>(size_bytes_)});
    published_details_.store(details_.get(), std::memory_order_release);
  }
  return *details_;
}

void Definedness::assign(uint64_t offset, uint32_t bytes, uint32_t undefined_bits, StoreId store) {
  mark(offset, bytes_in_sector(offset, bytes), true);
  if (undefined_bits == 0) return;
  const Details& known = has_stores() ? *details() : make_details();
  // What is told of the word's other bytes matters more than that these are padding.
  if (store > kPaddingStore || store_at(offset) <= kPaddingStore ||
      undefined_bytes(offset / 4 * 4, 4) == 0)
    update(known.stores[offset / 4], store);
  uint32_t undefined = 0;
  for (uint32_t byte = 0; byte < bytes; ++byte, undefined_bits >>= 8) {
    if ((undefined_bits & 0xFF) == 0) continue;
    undefined |= 1U << byte;
    update(known.defined_bits[offset + byte], static_cast<uint8_t>(~undefined_bits));
  }
  mark(offset, undefined << offset % kSectorBytes, false);
}

void Definedness::copy(uint64_t offset, const Definedness& from, uint64_t from_offset,
                       uint64_t bytes) {
  if (from.is_defined(from_offset, bytes)) return define(offset, bytes);
  const bool is_plain = !has_stores() && !from.has_stores();
  for_each_sector(from_offset, bytes, [&](uint64_t at, uint32_t length) {
    const uint32_t undefined = from.undefined_bytes(at, length);
    const uint64_t to = offset + (at - from_offset);
    for_each_sector(to, length, [&](uint64_t part, uint32_t part_length) {
      const uint32_t whole = bytes_in_sector(part, part_length);
      const uint32_t plain = is_plain ? undefined >> (part - to) << part % kSectorBytes : 0;
      mark(part, whole & ~plain, true);
      mark(part, whole & plain, false);
    });
    for (const uint32_t byte : Each(is_plain ? 0 : undefined))
      assign(to + byte, 1, from.undefined_bits(at + byte, 1), from.store_at(at + byte));
  });
}

Definedness::Snapshot Definedness::save(uint64_t offset, uint64_t bytes) const {
  Snapshot snapshot{.marks = copy_unless_zero(entries(marks_, kSectorBytes, offset, bytes)),
                    .is_all_defined = is_all_defined()};
  if (const Details* const known = details(); known != nullptr && !is_defined(offset, bytes)) {
    snapshot.stores = copy_unless_zero(entries(known->stores, 4, offset, bytes));
    snapshot.defined_bits = copy_unless_zero(entries(known->defined_bits, 1, offset, bytes));
  }
  return snapshot;
}

void Definedness::restore(uint64_t offset, uint64_t bytes, const Snapshot& snapshot) {
  restore_copy(entries(marks_, kSectorBytes, offset, bytes), snapshot.marks);
  is_all_defined_ = snapshot.is_all_defined;
  if (const Details* const known = details()) {
    restore_copy(entries(known->stores, 4, offset, bytes), snapshot.stores);
    restore_copy(entries(known->defined_bits, 1, offset, bytes), snapshot.defined_bits);
  }
}

}  // namespace smemkit::sim
