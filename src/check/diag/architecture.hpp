// The GPUs that the checker can stand in for, and how many blocks fit on one of their SMs.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace smemkit::diag {

struct Architecture {
  std::string_view name;  // "sm_90a"
  int major = 0;
  int minor = 0;
  int sm_count = 0;  // of a common GPU of this architecture
  int max_threads_per_sm = 0;
  int max_blocks_per_sm = 0;
  uint32_t shared_bytes_per_sm = 0;
  uint32_t max_shared_bytes_per_block = 0;       // once the kernel has opted in
  uint32_t reserved_shared_bytes_per_block = 0;  // taken by the system
  uint32_t shared_granularity_bytes = 0;

  static constexpr uint32_t kDefaultSharedBytesPerBlock = 48 * 1024;
  static constexpr int kMaxThreadsPerBlock = 1024;
};

std::span<const Architecture> architectures();

// Null for a name that is not in architectures().
const Architecture* find_architecture(std::string_view name);

enum class OccupancyLimit : uint8_t { kBlocks, kThreads, kSharedMemory };

struct Occupancy {
  int blocks_per_sm = 0;
  OccupancyLimit limit = OccupancyLimit::kBlocks;
};

// An upper bound: registers may allow fewer blocks, but their number is not known from PTX.
Occupancy occupancy(const Architecture& architecture, uint64_t threads_per_block,
                    uint64_t shared_bytes_per_block);

}  // namespace smemkit::diag
