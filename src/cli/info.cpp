#include <fmt/core.h>
#include <sched.h>

#include "cli/commands.hpp"
#include "smemkit/device.hpp"
#include "smemkit/version.hpp"

namespace smemkit::cli {
namespace {

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
}

void print_gpu(int index) {
  constexpr std::size_t kKiB = 1024;
  const GpuInfo gpu = gpu_info(index);
  fmt::print("cuda:{}: {}, sm_{}, {} SMs, {} MiB\n", index, gpu.name, gpu.compute_capability,
             gpu.sm_count, gpu.memory_bytes / kKiB / kKiB);
  fmt::print("  shared memory per block: {} KiB, or {} KiB by opting in\n",
             gpu.shared_bytes_per_block / kKiB, gpu.shared_bytes_per_block_opt_in / kKiB);
  fmt::print("  shared memory per SM: {} KiB\n", gpu.shared_bytes_per_sm / kKiB);
  if (const std::string reason = why_gpu_unusable(index); !reason.empty()) {
    fmt::print("  not usable: {}\n", reason);
  }
}

void run_info(const Arguments& /*arguments*/) {
  const int cores = usable_cores();
  fmt::print("smemkit {}\ncpu: {} {}\n", version(), cores, cores == 1 ? "core" : "cores");
  if (gpu_count() == 0) fmt::print("cuda: no GPU is usable: {}\n", why_gpu_unusable());
  for (int index = 0; index < gpu_count(); ++index) print_gpu(index);
  fmt::print("default device: {}\n", to_string(default_device()));
}

}  // namespace

Command info_command() {
  return {
      .name = "info",
      .summary = "List the devices and their shared memory, or say why no GPU is usable",
      .examples = {""},
      .run = run_info,
  };
}

}  // namespace smemkit::cli
