// Keeps what a launch overwrites in global memory, so that the launch can be run again.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

#include "check/sim/global_memory.hpp"

namespace smemkit::sim {

// Only one may live at a time.
class Journal {
 public:
  static constexpr uint64_t kPageBytes = 4096;

  Journal() = default;
  ~Journal();
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;

  // Covers the whole page of `offset`. Thread-safe.
  void before_write(Allocation& allocation, uint64_t offset) {
    const uint64_t page = offset / kPageBytes;
    if (std::atomic_ref(allocation.is_page_saved_[page]).load(std::memory_order_acquire) == 0)
      save(allocation, page);
  }

  void roll_back();

 private:
  // An empty vector stands for zeros, which is what a fresh allocation holds.
  struct Page {
    Allocation* allocation;
    uint64_t offset;
    std::vector<std::byte> data;
    Definedness::Snapshot definedness;
  };
  void save(Allocation& allocation, uint64_t page);

  std::mutex mutex_;
  std::vector<Page> pages_;
};

}  // namespace smemkit::sim
