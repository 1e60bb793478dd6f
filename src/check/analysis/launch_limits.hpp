// invalid-launch: what the GPU would refuse to start.
#pragma once

#include <cstdint>
#include <optional>

#include "check/diag/finding.hpp"
#include "check/sim/executor.hpp"

namespace smemkit::analysis {

inline constexpr diag::Dim3 kMaxGrid = {0x7FFF'FFFF, 65535, 65535};
inline constexpr diag::Dim3 kMaxBlock = {1024, 1024, 64};
inline constexpr uint32_t kPortableClusterBlocks = 8;
inline constexpr uint32_t kMaxClusterBlocks = 16;  // once the kernel has opted in

struct Refusal {
  enum class Reason : uint8_t {
    kShape,
    kLaunchBounds,
    kSharedMemory,
    kNotResident,
    kCluster,
    kRegisters
  };
  Reason reason;
  diag::Finding finding;
};

struct LaunchRequest {
  uint64_t dynamic_shared_bytes = 0;
  std::optional<uint64_t> raised_shared_limit;  // by cudaFuncSetAttribute
  bool is_cooperative = false;
  uint32_t max_cluster_blocks = kPortableClusterBlocks;
};

uint64_t default_dynamic_shared_limit(const sim::Program& program);

// With `__block_size__`, the kernel gives the block and the program's grid counts clusters.
void apply_block_size(sim::Launch& launch);

std::optional<Refusal> find_refusal(const sim::Launch& launch, const LaunchRequest& request);

}  // namespace smemkit::analysis
