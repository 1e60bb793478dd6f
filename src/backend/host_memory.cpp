#include "backend/host_memory.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "smemkit/error.hpp"

namespace smemkit {

void* allocate_host(std::size_t bytes) {
  constexpr std::size_t kCacheLineBytes = 64;
  constexpr std::size_t kHugePageBytes = std::size_t{2} << 20;
  const bool large = bytes >= 2 * kHugePageBytes;
  void* memory = nullptr;
  if (posix_memalign(&memory, large ? kHugePageBytes : kCacheLineBytes,
                     std::max<std::size_t>(bytes, 1)) != 0) {
    throw Error(Error::Kind::kOutOfMemory,
                fmt::format("out of memory on the cpu: {} bytes were needed", bytes));
  }
  // First touches of small pages would cost more than most ops do.
  if (large) madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

}  // namespace smemkit
