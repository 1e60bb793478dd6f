#include "check/analysis/launch_limits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "check/analysis/narrator.hpp"

namespace smemkit::analysis {
namespace {

using diag::Architecture;
using Reason = Refusal::Reason;

struct Complaint {
  Reason reason;
  std::string what;
  std::string note;
  std::string help;
};

std::string text(const diag::Dim3& size) {
  return fmt::format("({},{},{})", size[0], size[1], size[2]);
}

std::optional<Complaint> check_extents(std::string_view name, const diag::Dim3& size,
                                       const diag::Dim3& limit) {
  const std::string what = fmt::format("a {} of {}", name, text(size));
  if (std::ranges::count(size, 0U) != 0)
    return Complaint{Reason::kShape, what, "every dimension must be at least 1",
                     "round the division up, as in `(n + block - 1) / block`, and skip the launch "
                     "when there is no work"};
  if (std::ranges::equal(size, limit, std::less_equal())) return std::nullopt;
  return Complaint{Reason::kShape, what,
                   fmt::format("a {}'s dimensions may be at most {}", name, text(limit)),
                   "let each thread or block loop over several elements"};
}

std::optional<Complaint> check_shape(const sim::Launch& launch) {
  constexpr uint32_t kMaxThreads = Architecture::kMaxThreadsPerBlock;
  if (auto complaint = check_extents("grid", launch.grid, kMaxGrid)) return complaint;
  if (auto complaint = check_extents("block", launch.block, kMaxBlock)) return complaint;
  const std::string what = fmt::format("a block of {} threads", launch.threads());
  if (launch.threads() > kMaxThreads)
    return Complaint{Reason::kShape, what,
                     fmt::format("the block is {}, and may have at most {} threads",
                                 text(launch.block), kMaxThreads),
                     "use smaller blocks, and more of them"};
  const ptx::Function& kernel = *launch.program->kernel;
  if (kernel.max_threads != 0 && launch.threads() > kernel.max_threads)
    return Complaint{Reason::kLaunchBounds, what,
                     fmt::format("its `__launch_bounds__` allow at most {}", kernel.max_threads),
                     "use smaller blocks, or raise the bound"};
  if (kernel.required_block && launch.block != *kernel.required_block)
    return Complaint{Reason::kLaunchBounds, "a block of " + text(launch.block),
                     "the kernel requires " + text(*kernel.required_block),
                     "launch it with that block"};
  return std::nullopt;
}

std::optional<Complaint> check_shared_memory(const sim::Launch& launch,
                                             const LaunchRequest& request) {
  const uint64_t fixed = launch.program->static_shared_bytes,
                 dynamic = request.dynamic_shared_bytes;
  const uint64_t most = launch.architecture->max_shared_bytes_per_block;
  if (fixed > Architecture::kDefaultSharedBytesPerBlock)
    return Complaint{
        Reason::kSharedMemory, fmt::format("{} bytes of static shared memory", fixed),
        fmt::format("`__shared__` arrays may total at most {} bytes",
                    Architecture::kDefaultSharedBytesPerBlock),
        "use an `extern __shared__` array, and raise the kernel's limit with cudaFuncSetAttribute"};
  const uint64_t limit =
      request.raised_shared_limit.value_or(default_dynamic_shared_limit(*launch.program));
  if (dynamic <= limit) return std::nullopt;
  return Complaint{
      Reason::kSharedMemory, fmt::format("{} bytes of dynamic shared memory", dynamic),
      fmt::format("the kernel's limit is {} bytes{}", limit,
                  fixed == 0 ? "" : fmt::format(", besides its {} static ones", fixed)),
      dynamic <= most - fixed
          ? fmt::format("first call `cudaFuncSetAttribute(kernel, "
                        "cudaFuncAttributeMaxDynamicSharedMemorySize, {})`",
                        dynamic)
          : fmt::format("use a smaller tile: on {} a block can have at most {} bytes",
                        launch.architecture->name, most)};
}

std::optional<Complaint> check_registers(const sim::Launch& launch) {
  const uint32_t most = diag::threads_with_registers(launch.registers);
  if (launch.threads() <= most) return std::nullopt;
  return Complaint{
      Reason::kRegisters,
      fmt::format("{} threads of {} registers each", launch.threads(), launch.registers),
      fmt::format("an SM's {} registers are enough for {} such threads",
                  Architecture::kRegistersPerSm, most),
      fmt::format("use smaller blocks, or give the kernel `__launch_bounds__({})`, so that ptxas "
                  "allots fewer",
                  launch.threads())};
}

std::optional<Complaint> check_residence(const sim::Launch& launch, const LaunchRequest& request) {
  if (!request.is_cooperative || launch.blocks() <= launch.resident_blocks()) return std::nullopt;
  return Complaint{
      Reason::kNotResident, fmt::format("a cooperative grid of {} blocks", launch.blocks()),
      fmt::format("the device holds at most {} of them at once", launch.resident_blocks()),
      "size the grid with cudaOccupancyMaxActiveBlocksPerMultiprocessor"};
}

std::optional<Complaint> check_cluster(const sim::Launch& launch, const LaunchRequest& request) {
  const ptx::Function& kernel = *launch.program->kernel;
  if (kernel.needs_cluster_launch && !launch.has_explicit_cluster)
    return Complaint{Reason::kCluster, "no cluster size",
                     "its `__cluster_dims__()` leave the size to the launch",
                     "launch it with cudaLaunchKernelEx and cudaLaunchAttributeClusterDimension"};
  const std::string what = "a cluster of " + text(launch.cluster);
  const uint32_t most = launch.architecture->major >= 9 ? request.max_cluster_blocks : 1;
  if (std::ranges::max(launch.cluster) > most || launch.cluster_blocks() - 1 >= most)
    return Complaint{Reason::kCluster, what,
                     fmt::format("its clusters may have from 1 to {} blocks", most),
                     "use smaller clusters; they need sm_90, and more than 8 blocks need "
                     "cudaFuncAttributeNonPortableClusterSizeAllowed"};
  if (kernel.max_cluster_blocks != 0 && launch.cluster_blocks() > kernel.max_cluster_blocks)
    return Complaint{Reason::kCluster, what,
                     fmt::format("its `__launch_bounds__` allow at most {} blocks in a cluster",
                                 kernel.max_cluster_blocks),
                     "use smaller clusters, or raise the third bound"};
  if (const auto& required = kernel.required_cluster; required && launch.cluster != *required)
    return Complaint{Reason::kCluster, what, "its `__cluster_dims__` are " + text(*required),
                     "leave the cluster's size out of the launch"};
  for (size_t axis = 0; axis < 3; ++axis)
    if (launch.grid[axis] % launch.cluster[axis] != 0)
      return Complaint{
          Reason::kCluster, what,
          fmt::format("the grid of {} is not made of whole clusters", text(launch.grid)),
          "round the grid up to a multiple of the cluster"};
  return std::nullopt;
}

}  // namespace

uint64_t default_dynamic_shared_limit(const sim::Program& program) {
  constexpr uint32_t kLimit = Architecture::kDefaultSharedBytesPerBlock;
  return kLimit - std::min(program.static_shared_bytes, kLimit);
}

void apply_block_size(sim::Launch& launch) {
  const ptx::Function& kernel = *launch.program->kernel;
  if (kernel.required_block && launch.block == diag::Dim3{1, 1, 1})
    launch.block = *kernel.required_block;
  if (!kernel.grid_counts_clusters) return;
  for (size_t axis = 0; axis < 3; ++axis)
    launch.grid[axis] =
        std::min<uint64_t>(uint64_t{launch.grid[axis]} * launch.cluster[axis], UINT32_MAX);
}

std::optional<Refusal> find_refusal(const sim::Launch& launch, const LaunchRequest& request) {
  std::optional<Complaint> complaint = check_shape(launch);
  const sim::Launch swapped{.program = launch.program, .grid = launch.block, .block = launch.grid};
  if (complaint && complaint->reason == Reason::kShape && !check_shape(swapped))
    complaint->help += "; the grid comes first, as in `<<<blocks, threads>>>`";
  if (!complaint) complaint = check_registers(launch);
  if (!complaint) complaint = check_shared_memory(launch, request);
  if (!complaint) complaint = check_cluster(launch, request);
  if (!complaint) complaint = check_residence(launch, request);
  if (!complaint) return std::nullopt;
  const std::string& kernel = launch.program->short_name;
  return Refusal{
      complaint->reason,
      {.kind = diag::Kind::kInvalidLaunch,
       .kernel = launch.program->name,
       .message = fmt::format("kernel `{}` cannot be launched with {}", kernel, complaint->what),
       .locations = Narrator(launch).locations(sim::kNoSite, "this kernel never runs"),
       .notes = {complaint->note,
                 "the launch only sets an error code, which cudaGetLastError returns"},
       .help = {complaint->help},
       .aspect = std::to_string(static_cast<int>(complaint->reason)),
       .stopped_launch = true}};
}

}  // namespace smemkit::analysis
