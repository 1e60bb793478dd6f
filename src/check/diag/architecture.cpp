#include "check/diag/architecture.hpp"

#include <algorithm>

namespace smemkit::diag {
namespace {

constexpr uint32_t kKiB = 1024;
constexpr uint64_t kWarpSize = 32;

// SM counts are those of the T4, A100, A10, AGX Orin, L4, H100 SXM, B200, B300, AGX Thor, RTX 5090
// and GB10.
constexpr Architecture kArchitectures[] = {
    {"sm_75", 7, 5, 40, 1024, 16, 64 * kKiB, 64 * kKiB, 0, 256},
    {"sm_80", 8, 0, 108, 2048, 32, 164 * kKiB, 163 * kKiB, kKiB, 128},
    {"sm_86", 8, 6, 72, 1536, 16, 100 * kKiB, 99 * kKiB, kKiB, 128},
    {"sm_87", 8, 7, 16, 1536, 16, 164 * kKiB, 163 * kKiB, kKiB, 128},
    {"sm_89", 8, 9, 58, 1536, 24, 100 * kKiB, 99 * kKiB, kKiB, 128},
    {"sm_90", 9, 0, 132, 2048, 32, 228 * kKiB, 227 * kKiB, kKiB, 128},
    {"sm_90a", 9, 0, 132, 2048, 32, 228 * kKiB, 227 * kKiB, kKiB, 128},
    {"sm_100", 10, 0, 148, 2048, 32, 228 * kKiB, 227 * kKiB, kKiB, 128},
    {"sm_100a", 10, 0, 148, 2048, 32, 228 * kKiB, 227 * kKiB, kKiB, 128},
    {"sm_100f", 10, 0, 148, 2048, 32, 228 * kKiB, 227 * kKiB, kKiB, 128},
    {"sm_103", 10, 3, 148, 2048, 32, 228 * kKiB, 227 * kKiB, kKiB, 128},
    {"sm_103a", 10, 3, 148, 2048, 32, 228 * kKiB, 227 * kKiB, kKiB, 128},
    {"sm_103f", 10, 3, 148, 2048, 32, 228 * kKiB, 227 * kKiB, kKiB, 128},
    {"sm_110", 11, 0, 20, 1536, 24, 228 * kKiB, 227 * kKiB, kKiB, 128},
    {"sm_110a", 11, 0, 20, 1536, 24, 228 * kKiB, 227 * kKiB, kKiB, 128},
    {"sm_110f", 11, 0, 20, 1536, 24, 228 * kKiB, 227 * kKiB, kKiB, 128},
    {"sm_120", 12, 0, 170, 1536, 24, 100 * kKiB, 99 * kKiB, kKiB, 128},
    {"sm_120a", 12, 0, 170, 1536, 24, 100 * kKiB, 99 * kKiB, kKiB, 128},
    {"sm_120f", 12, 0, 170, 1536, 24, 100 * kKiB, 99 * kKiB, kKiB, 128},
    {"sm_121", 12, 1, 48, 1536, 24, 100 * kKiB, 99 * kKiB, kKiB, 128},
    {"sm_121a", 12, 1, 48, 1536, 24, 100 * kKiB, 99 * kKiB, kKiB, 128},
    {"sm_121f", 12, 1, 48, 1536, 24, 100 * kKiB, 99 * kKiB, kKiB, 128},
};

uint64_t round_up(uint64_t value, uint64_t step) { return (value + step - 1) / step * step; }

}  // namespace

std::span<const Architecture> architectures() { return kArchitectures; }

const Architecture* find_architecture(std::string_view name) {
  const auto* found = std::ranges::find(kArchitectures, name, &Architecture::name);
  return found == std::end(kArchitectures) ? nullptr : found;
}

// Each of an SM's four schedulers has a quarter of the registers, and gives them out in eights.
uint32_t threads_with_registers(uint32_t registers) {
  constexpr uint32_t kSchedulers = 4;
  const uint64_t per_warp = round_up(std::max(registers, 1U), 8) * kWarpSize;
  return Architecture::kRegistersPerSm / kSchedulers / per_warp * kSchedulers * kWarpSize;
}

Occupancy occupancy(const Architecture& architecture, uint64_t threads_per_block,
                    uint64_t shared_bytes_per_block, uint32_t registers) {
  if (threads_per_block == 0 || threads_per_block > Architecture::kMaxThreadsPerBlock)
    return {0, OccupancyLimit::kThreads};
  if (shared_bytes_per_block > architecture.max_shared_bytes_per_block)
    return {0, OccupancyLimit::kSharedMemory};

  Occupancy result{architecture.max_blocks_per_sm, OccupancyLimit::kBlocks};
  const auto limit_to = [&](uint64_t blocks, OccupancyLimit limit) {
    if (blocks < static_cast<uint64_t>(result.blocks_per_sm))
      result = {static_cast<int>(blocks), limit};
  };
  limit_to(architecture.max_threads_per_sm / round_up(threads_per_block, kWarpSize),
           OccupancyLimit::kThreads);
  const uint64_t allocated =
      round_up(shared_bytes_per_block + architecture.reserved_shared_bytes_per_block,
               architecture.shared_granularity_bytes);
  if (allocated > 0)
    limit_to(architecture.shared_bytes_per_sm / allocated, OccupancyLimit::kSharedMemory);
  limit_to(threads_with_registers(registers) / round_up(threads_per_block, kWarpSize),
           OccupancyLimit::kRegisters);
  return result;
}

}  // namespace smemkit::diag
