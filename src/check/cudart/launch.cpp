#include "check/cudart/launch.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

#include "check/analysis/checked_launch.hpp"
#include "check/analysis/launch_limits.hpp"
#include "check/cudart/narrowing.hpp"
#include "check/diag/interruption.hpp"

using namespace smemkit;
using namespace smemkit::cudart;

namespace {

using Reason = sim::Stop::Reason;

// A kernel's arguments may themselves launch kernels, so configurations nest.
std::vector<Configuration>& configurations() {
  thread_local auto* const stack = new std::vector<Configuration>;
  return *stack;
}

unsigned usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

// As CUDA 13 answers on an H100.
cudaError_t error_for(analysis::Refusal::Reason reason) {
  using enum analysis::Refusal::Reason;
  if (reason == kCluster) return cudaErrorInvalidClusterSize;
  return reason == kNotResident ? cudaErrorCooperativeLaunchTooLarge : cudaErrorInvalidValue;
}

std::vector<std::byte> pack_arguments(const sim::Program& program, void** arguments) {
  std::vector<std::byte> packed(program.arguments->size);
  for (const sim::Slot& slot : program.functions.front().parameters) {
    require(arguments != nullptr && *arguments != nullptr);
    std::memcpy(packed.data() + slot.offset, *arguments++, slot.size);
  }
  return packed;
}

analysis::Options options_for(Runtime& state) {
  const diag::Settings& settings = state.settings;
  analysis::Options options{.jobs = settings.jobs != 0 ? settings.jobs : usable_cores(),
                            .max_instructions = settings.max_instructions,
                            .may_skip_work = settings.may_skip_work(),
                            .progress = [&state](uint64_t blocks, uint64_t instructions) {
                              state.writer.progress(blocks, instructions);
                            }};
  if (settings.trace && state.traced_launches < diag::kMaxTracedLaunches)
    options.trace_block = settings.trace_block;
  return options;
}

void apply_stop(Runtime& state, Reason reason) {
  if (reason == Reason::kAwaitsSkippedBlocks || reason == Reason::kSteeredByStaleData) return;
  if (reason != Reason::kHang) {
    state.sticky_error = reason == Reason::kAssertion ? cudaErrorAssert : cudaErrorLaunchFailure;
    return;
  }
  // Later launches are still worth checking, but must not be blamed for what this one left
  // unwritten.
  for (sim::Allocation* allocation : state.memory.live_allocations())
    allocation->set_written(0, allocation->size);
}

void run(Runtime& state, const sim::Launch& launch) {
  const diag::DeferredInterruption interruption;
  state.writer.begin_launch(launch.program->name, launch.blocks_to_run());
  analysis::Outcome outcome;
  try {
    outcome = analysis::check_launch(launch, options_for(state));
  } catch (...) {
    state.sticky_error = cudaErrorLaunchFailure;
    state.writer.end_launch(analysis::summary_of(launch));
    throw;
  }
  state.writer.write(discount_stale_host(state, outcome.findings));
  for (const diag::ArrayUse& use : outcome.array_uses) state.writer.write(use);
  if (outcome.trace) {
    state.writer.write(*outcome.trace);
    ++state.traced_launches;
  }
  if (outcome.incomplete) state.writer.write(*outcome.incomplete);
  state.writer.end_launch(outcome.launch);
  state.pending_output += outcome.output;
  if (outcome.stop) apply_stop(state, *outcome.stop);
  if (outcome.stop) state.flush_output();
}

void require_acceptable(Runtime& state, const sim::Launch& launch,
                        const analysis::LaunchRequest& request) {
  const auto refusal = analysis::find_refusal(launch, request);
  if (!refusal) return;
  if (launch.blocks() == 0 && host_may_know_stale_data(state)) {
    state.report(
        {.cause = diag::Cause::kSkipped,
         .message = fmt::format("kernel `{}` got an empty grid, which may follow from skipped work",
                                launch.program->short_name),
         .kernel = launch.program->name});
  } else {
    state.writer.begin_launch(launch.program->name, 0);
    state.writer.write(refusal->finding);
    state.writer.end_launch(analysis::summary_of(launch));
  }
  throw Failure{error_for(refusal->reason)};
}

void launch_kernel(Runtime& state, const Kernel& kernel, const Configuration& configuration,
                   std::span<const std::byte> arguments) {
  require(!state.has_refused, cudaErrorNotSupported);
  const sim::Program& program = state.program_of(kernel);
  const std::optional<diag::Dim3> cluster = configuration.cluster ? configuration.cluster
                                            : kernel.cluster      ? kernel.cluster
                                                             : program.kernel->required_cluster;
  const auto sizes = [](const dim3& size) { return diag::Dim3{size.x, size.y, size.z}; };
  sim::Launch launch{.program = &program,
                     .memory = &state.memory,
                     .architecture = &state.architecture(),
                     .grid = sizes(configuration.grid),
                     .block = sizes(configuration.block),
                     .dynamic_shared_bytes = static_cast<uint32_t>(configuration.shared_bytes),
                     .cluster = cluster.value_or(diag::Dim3{1, 1, 1}),
                     .has_explicit_cluster = cluster.has_value(),
                     .sample_blocks = state.settings.sample_blocks,
                     .schedule = state.settings.schedule};
  require_acceptable(state, launch,
                     {configuration.shared_bytes, kernel.raised_shared_limit,
                      configuration.is_cooperative, kernel.max_cluster_blocks});
  std::ranges::copy(arguments, program.arguments->data);
  if (!admit_launch(state, launch)) return;
  if (!configuration.is_cooperative) return run(state, launch);
  sim::Allocation& workspace =
      state.memory.allocate(sim::Allocation::Kind::kVariable, 64, "grid barrier");
  launch.grid_workspace = workspace.address;
  run(state, launch);
  state.memory.free(workspace);
}

cudaError_t submit_launch(const void* function, const Configuration& configuration,
                          void** arguments) {
  return call([&](Runtime& state) {
    state.submit(configuration.stream, launch_work(state, function, configuration, arguments));
  });
}

}  // namespace

namespace smemkit::cudart {

Configuration configuration_of(const cudaLaunchConfig_t& config) {
  Configuration configuration{config.gridDim, config.blockDim, config.dynamicSmemBytes,
                              config.stream};
  for (const cudaLaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    const auto& cluster = attribute.val.clusterDim;
    if (attribute.id == cudaLaunchAttributeCooperative)
      configuration.is_cooperative = attribute.val.cooperative != 0;
    if (attribute.id == cudaLaunchAttributeClusterDimension &&
        (cluster.x | cluster.y | cluster.z) != 0)
      configuration.cluster = {cluster.x, cluster.y, cluster.z};
  }
  return configuration;
}

Work launch_work(Runtime& state, const void* function, const Configuration& configuration,
                 void** arguments) {
  const Kernel& kernel = state.kernel(function);
  return [&kernel, configuration, packed = pack_arguments(state.program_of(kernel), arguments)](
             Runtime& later) { launch_kernel(later, kernel, configuration, packed); };
}

}  // namespace smemkit::cudart

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  return submit_launch(function, {grid, block, shared_bytes, stream}, arguments);
}

cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block,
                                        void** arguments, size_t shared_bytes,
                                        cudaStream_t stream) {
  return submit_launch(function, {grid, block, shared_bytes, stream, true}, arguments);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function,
                                void** arguments) {
  if (config == nullptr) return last_error() = cudaErrorInvalidValue;
  return submit_launch(function, configuration_of(*config), arguments);
}

// NOLINTBEGIN(bugprone-reserved-identifier): the names are the compiler's
SMEMKIT_EXPORT unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                                    cudaStream_t stream) {
  configurations().push_back({grid, block, shared_bytes, stream});
  return 0;
}

SMEMKIT_EXPORT cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                                      cudaStream_t* stream) {
  if (configurations().empty()) return last_error() = cudaErrorMissingConfiguration;
  const Configuration& top = configurations().back();
  *grid = top.grid;
  *block = top.block;
  *shared_bytes = top.shared_bytes;
  *stream = top.stream;
  configurations().pop_back();
  return cudaSuccess;
}

SMEMKIT_EXPORT cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block,
                                              void** arguments, size_t shared_bytes,
                                              cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}
// NOLINTEND(bugprone-reserved-identifier)
