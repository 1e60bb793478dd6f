#include "check/sim/host_pages.hpp"

#include <sys/mman.h>

#include <new>

namespace smemkit::sim {
namespace {

// Small allocations share their mappings, of which Linux allows a process only so many.
constexpr uint64_t kSharedArenaBytes = 8 << 20;

}  // namespace

class HostArena {
 public:
  static HostPages make(uint64_t bytes) {
    auto arena = std::make_shared<HostArena>(bytes);
    return {arena, reinterpret_cast<uintptr_t>(arena->for_program_),
            static_cast<std::byte*>(arena->for_simulator_), bytes};
  }

  explicit HostArena(uint64_t bytes)
      : bytes_(bytes),
        for_program_(
            mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)) {
    if (for_program_ == MAP_FAILED) throw std::bad_alloc();
    for_simulator_ = mremap(for_program_, 0, bytes, MREMAP_MAYMOVE);  // maps the same pages again
    if (for_simulator_ != MAP_FAILED) return;
    munmap(for_program_, bytes);
    throw std::bad_alloc();
  }
  ~HostArena() {
    munmap(for_program_, bytes_);
    munmap(for_simulator_, bytes_);
  }
  HostArena(const HostArena&) = delete;
  HostArena& operator=(const HostArena&) = delete;

 private:
  uint64_t bytes_;
  void* for_program_;
  void* for_simulator_ = nullptr;
};

void HostPages::discard() const { madvise(data, bytes, MADV_REMOVE); }

HostPages HostPageSource::take(uint64_t bytes) {
  bytes = (bytes + kHostPageBytes - 1) / kHostPageBytes * kHostPageBytes;
  if (bytes > kSharedArenaBytes / 4) return HostArena::make(bytes);
  if (bytes > rest_.bytes) rest_ = HostArena::make(kSharedArenaBytes);
  HostPages taken = rest_;
  taken.bytes = bytes;
  rest_.address += bytes;
  rest_.data += bytes;
  rest_.bytes -= bytes;
  return taken;
}

}  // namespace smemkit::sim
