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
  static constexpr uint32_t kRegistersPerSm = 64 * 1024;
  static constexpr uint32_t kDefaultStackBytes = 1024;  // per thread: cudaLimitStackSize
};

std::span<const Architecture> architectures();

// Null for a name that is not in architectures().
const Architecture* find_architecture(std::string_view name);

enum class OccupancyLimit : uint8_t { kBlocks, kThreads, kSharedMemory, kRegisters };

struct Occupancy {
  int blocks_per_sm = 0;
  OccupancyLimit limit = OccupancyLimit::kBlocks;
};

// How many threads of `registers` registers each an SM can hold, in whole warps.
uint32_t threads_with_registers(uint32_t registers);

// With 0 for `registers`, which are per thread, the result is an upper bound.
Occupancy occupancy(const Architecture& architecture, uint64_t threads_per_block,
                    uint64_t shared_bytes_per_block, uint32_t registers = 0);

}  // namespace smemkit::diag
