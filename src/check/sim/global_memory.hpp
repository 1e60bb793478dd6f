// Everything outside the block that a kernel can address, and which of its bytes have been written.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "check/sim/host_pages.hpp"
#include "check/sim/lanes.hpp"
#include "check/sim/zeroed_array.hpp"

namespace smemkit::sim {

inline constexpr uint32_t kSectorBytes = 32;

class Allocation {
 public:
  enum class Kind : uint8_t {
    kDevice,
    kVariable,  // __device__
    kConstant,  // __constant__, or a kernel's arguments
    kManaged,
    kPinned,
    kRegistered,  // the program's own memory
  };

  Kind kind = Kind::kDevice;
  uint64_t address = 0;  // a multiple of kSectorBytes
  uint64_t size = 0;
  std::byte* data = nullptr;  // for the simulator: on the host, `address` may be protected
  std::string name;           // of a variable
  bool is_freed = false;
  bool is_stale = false;  // it may lack what skipped work would have written

  bool is_on_host() const { return kind >= Kind::kManaged; }
  bool contains(uint64_t begin, uint64_t bytes) const {
    return !is_freed && begin - address < size && bytes <= size - (begin - address);
  }

  // Threads may call these four at once. The host's writes to its own memory cannot be seen, so
  // such memory always counts as written.
  bool is_all_written() const { return is_all_written_.load(std::memory_order_relaxed); }
  // A bit for each unwritten byte of a range that stays within a sector.
  uint32_t unwritten(uint64_t offset, uint32_t bytes) const {
    if (is_all_written()) return 0;
    return ~sector(offset).load(std::memory_order_relaxed) >> offset % kSectorBytes &
           low_bits(bytes);
  }
  bool is_written(uint64_t offset, uint64_t bytes) const;
  void set_written(uint64_t offset, uint64_t bytes, bool written = true);

  // Makes every byte unwritten, even in memory that otherwise always counts as written.
  void forget_writes();

  // Like memmove; unwritten bytes stay unwritten.
  void copy(uint64_t offset, const Allocation& from, uint64_t from_offset, uint64_t bytes);

 private:
  friend class GlobalMemory;
  friend class Journal;

  std::atomic_ref<uint32_t> sector(uint64_t offset) const {
    return std::atomic_ref(written_[offset / kSectorBytes]);
  }

  HostPages host_pages_;  // the storage of managed and pinned memory
  ZeroedArray<std::byte> storage_;
  ZeroedArray<uint32_t> written_;  // a bit for each byte
  std::atomic<bool> is_all_written_ = true;
  ZeroedArray<uint8_t> is_page_saved_;  // by the running launch's Journal
};

class GlobalMemory {
 public:
  // Zero-filled. Throws std::bad_alloc.
  Allocation& allocate(Allocation::Kind kind, uint64_t bytes, std::string name = {});
  Allocation& register_host(void* begin, uint64_t bytes);
  void free(Allocation& allocation);

  // The allocation that `address` was derived from, even if it is freed or the address lies outside
  // it. Null if there is none.
  Allocation* find(uint64_t address) const;

  std::vector<Allocation*> live_allocations() const;

 private:
  std::vector<std::unique_ptr<Allocation>> slots_;
  std::deque<size_t> freed_slots_;
  HostPageSource host_page_source_;
  std::deque<uint64_t> freed_on_host_;
  std::map<uint64_t, std::unique_ptr<Allocation>> on_host_;
};

}  // namespace smemkit::sim
