// Which bits of one allocation are undefined. That takes a bit for each byte, and more only on the
// pages where a kernel has stored an undefined value.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "check/sim/lanes.hpp"
#include "check/sim/zeroed_array.hpp"

namespace smemkit::sim {

inline constexpr uint32_t kSectorBytes = 32;

// What left a word undefined: one of these, or an entry of UndefinedStores.
using StoreId = uint16_t;
inline constexpr StoreId kNoStore = 0;
inline constexpr StoreId kPaddingStore = 1;

// Threads may work on different bytes at once, with anything but reset, release and restore.
class Definedness {
 public:
  void reset(uint64_t size_bytes, bool is_defined);
  // Gives back its memory. Nothing may be asked of it afterwards but is_all_defined.
  void release();

  // May give a false no.
  bool is_all_defined() const { return is_all_defined_.load(std::memory_order_relaxed); }
  bool is_defined(uint64_t offset, uint64_t bytes) const;
  // A bit for each byte with any undefined bit, of a range that stays within a sector.
  uint32_t undefined_bytes(uint64_t offset, uint32_t bytes) const {
    if (is_all_defined()) return 0;
    const uint32_t marks = sector(offset).load(std::memory_order_relaxed);
    return (marks ^ undefined_at_first_) >> offset % kSectorBytes & low_bits(bytes);
  }
  // The first byte with any undefined bit from `offset` on, or else `end`.
  uint64_t next_undefined(uint64_t offset, uint64_t end) const;
  // Of up to four bytes within a sector.
  uint32_t undefined_bits(uint64_t offset, uint32_t bytes) const;
  // Of an undefined byte. The bytes of a word share it.
  StoreId store_at(uint64_t offset) const;
  // Whether store_at may give anything but kNoStore.
  bool has_stores() const { return details() != nullptr; }

  void define(uint64_t offset, uint64_t bytes);
  // Sets the undefined bits of bytes within a word.
  void assign(uint64_t offset, uint32_t bytes, uint32_t undefined_bits, StoreId store);
  void copy(uint64_t offset, const Definedness& from, uint64_t from_offset, uint64_t bytes);

  // The state of a range that starts on a sector.
  struct Snapshot {
    std::vector<uint32_t> marks;
    std::vector<StoreId> stores;
    std::vector<uint8_t> defined_bits;
    bool is_all_defined = false;
  };
  Snapshot save(uint64_t offset, uint64_t bytes) const;
  // Snapshots are restored newest first.
  void restore(uint64_t offset, uint64_t bytes, const Snapshot& snapshot);

 private:
  // Only what they say of undefined bytes counts.
  struct Details {
    ZeroedArray<StoreId> stores;        // for each word
    ZeroedArray<uint8_t> defined_bits;  // for each byte
  };

  std::atomic_ref<uint32_t> sector(uint64_t offset) const {
    return std::atomic_ref(marks_[offset / kSectorBytes]);
  }
  void mark(uint64_t offset, uint32_t bytes_of_sector, bool is_defined);
  Details* details() const { return published_details_.load(std::memory_order_acquire); }
  Details& make_details();

  uint64_t size_bytes_ = 0;
  ZeroedArray<uint32_t> marks_;      // a bit for each byte that is not as it was at first
  uint32_t undefined_at_first_ = 0;  // all ones or all zeros
  std::atomic<bool> is_all_defined_ = true;
  std::mutex details_mutex_;
  std::unique_ptr<Details> details_;
  std::atomic<Details*> published_details_ = nullptr;
};

// Calls visit(offset, bytes) for the part of a range in each sector.
template <class Visit>
void for_each_sector(uint64_t offset, uint64_t bytes, Visit visit) {
  for (const uint64_t end = offset + bytes; offset < end;) {
    const uint32_t length = std::min<uint64_t>(kSectorBytes - offset % kSectorBytes, end - offset);
    visit(offset, length);
    offset += length;
  }
}

}  // namespace smemkit::sim
