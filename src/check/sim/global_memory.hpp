// Everything outside the block that a kernel can address.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "check/sim/definedness.hpp"
#include "check/sim/host_pages.hpp"
#include "check/sim/undefined_stores.hpp"
#include "check/sim/zeroed_array.hpp"

namespace smemkit::sim {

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
  // Only cudaMalloc's memory starts undefined: the host's writes to its own cannot be seen.
  Definedness definedness;

  // A reserved range of virtual memory ends with the last part that was ever accessible, and its
  // holes are the parts before that which are not so now.
  struct Hole {
    uint64_t begin, end;  // offsets
  };
  bool is_reserved_range = false;
  std::vector<Hole> holes;

  bool is_on_host() const { return kind >= Kind::kManaged; }
  bool contains(uint64_t begin, uint64_t bytes) const {
    return !is_freed && begin - address < size && bytes <= size - (begin - address) &&
           (holes.empty() || !meets_hole(begin - address, bytes));
  }
  // Only for a reserved range. The new bytes are undefined. Throws std::bad_alloc.
  void grow_to(uint64_t bytes);

  void set_written(uint64_t offset, uint64_t bytes) { definedness.define(offset, bytes); }
  // Like memmove; undefined bits stay undefined.
  void copy(uint64_t offset, const Allocation& from, uint64_t from_offset, uint64_t bytes);

 private:
  friend class GlobalMemory;
  friend class Journal;

  bool meets_hole(uint64_t offset, uint64_t bytes) const;

  HostPages host_pages_;  // the storage of managed and pinned memory
  ZeroedArray<std::byte> storage_;
  ZeroedArray<uint8_t> is_page_saved_;  // by the running launch's Journal
};

class GlobalMemory {
 public:
  // Zero-filled. Throws std::bad_alloc.
  Allocation& allocate(Allocation::Kind kind, uint64_t bytes, std::string name = {});
  // An empty range that can grow to `bytes`. Throws std::bad_alloc.
  Allocation& reserve(uint64_t bytes);
  Allocation& register_host(void* begin, uint64_t bytes);
  void free(Allocation& allocation);

  // The allocation that `address` was derived from, even if it is freed or the address lies outside
  // it. Null if there is none.
  Allocation* find(uint64_t address) const;

  std::vector<Allocation*> live_allocations() const;
  UndefinedStores& undefined_stores() { return undefined_stores_; }

 private:
  std::vector<std::unique_ptr<Allocation>> slots_;
  std::deque<size_t> freed_slots_;
  HostPageSource host_page_source_;
  std::deque<uint64_t> freed_on_host_;
  std::map<uint64_t, std::unique_ptr<Allocation>> on_host_;
  UndefinedStores undefined_stores_;
};

}  // namespace smemkit::sim
