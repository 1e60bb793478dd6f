// Storage for managed and pinned memory. Its pages are its own, and are mapped twice, so that the
// program's view of them can be protected while the simulator goes on using the other.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace smemkit::sim {

inline constexpr uint64_t kHostPageBytes = 4096;
// So many freed ones keep their addresses, so that a dangling pointer is recognised for what it is.
inline constexpr size_t kRestingHostAllocations = 4096;

// A pair of mappings, which lasts while any of its pages are held.
class HostArena;

struct HostPages {
  std::shared_ptr<HostArena> arena;
  uint64_t address = 0;       // the program's
  std::byte* data = nullptr;  // the simulator's
  uint64_t bytes = 0;

  // Gives the memory back to the system, and keeps the addresses.
  void discard() const;
};

class HostPageSource {
 public:
  // Zero-filled, and never handed out before. Throws std::bad_alloc.
  HostPages take(uint64_t bytes);

 private:
  HostPages rest_;
};

}  // namespace smemkit::sim
