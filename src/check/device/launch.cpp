#include "check/device/launch.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <cstring>

#include "check/analysis/checked_launch.hpp"
#include "check/analysis/launch_limits.hpp"
#include "check/device/device.hpp"
#include "check/diag/interruption.hpp"
#include "check/diag/libraries.hpp"

namespace smemkit::device {
namespace {

using StopReason = sim::Stop::Reason;

unsigned usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

// As CUDA 13 answers on an H100.
Error error_for(analysis::Refusal::Reason reason) {
  using enum analysis::Refusal::Reason;
  if (reason == kRegisters) return Error::kTooManyRegisters;
  if (reason == kCluster) return Error::kInvalidCluster;
  return reason == kNotResident ? Error::kTooManyResidentBlocks : Error::kInvalidValue;
}

// Running ptxas takes time, so it is left out where no count of registers could change the outcome.
KernelResources resources_for(Device& device, const Launch& launch, const ptx::Function& kernel) {
  constexpr uint32_t kMostRegisters = 255;
  const bool always_fits =
      kernel.max_threads != 0 ||
      diag::volume(launch.shape.block) <= diag::threads_with_registers(kMostRegisters);
  return always_fits && !launch.shape.is_cooperative && !launch.kernel->image->sets_register_counts
             ? device.modules.known_resources_of(*launch.kernel)
             : device.modules.resources_of(*launch.kernel);
}

sim::Launch simulated(Device& device, const Launch& launch) {
  const LaunchShape& shape = launch.shape;
  const sim::Program& program = device.modules.program_of(*launch.kernel);
  const std::optional<diag::Dim3> cluster = shape.cluster ? shape.cluster
                                            : launch.kernel->cluster
                                                ? launch.kernel->cluster
                                                : program.kernel->required_cluster;
  const KernelResources resources = resources_for(device, launch, *program.kernel);
  sim::Launch result{
      .program = &program,
      .memory = &device.memory.global(),
      .architecture = &device.architecture(),
      .grid = shape.grid,
      .block = shape.block,
      .dynamic_shared_bytes = static_cast<uint32_t>(shape.shared_bytes),
      .cluster = cluster.value_or(diag::Dim3{1, 1, 1}),
      .has_explicit_cluster = cluster.has_value(),
      .sample_blocks = device.settings.sample_blocks,
      .schedule = device.settings.schedule,
      .registers = resources.registers,
      .stack_limit_bytes = std::max<uint64_t>(device.stack_limit_bytes, resources.stack_bytes)};
  analysis::apply_block_size(result);
  return result;
}

analysis::Options options_for(Device& device) {
  const diag::Settings& settings = device.settings;
  analysis::Options options{.jobs = settings.jobs != 0 ? settings.jobs : usable_cores(),
                            .max_instructions = settings.max_instructions,
                            .may_skip_work = settings.may_skip_work(),
                            .progress = [&device](uint64_t blocks, uint64_t instructions) {
                              device.reporter.progress(blocks, instructions);
                            }};
  if (settings.trace && device.traced_launches < diag::kMaxTracedLaunches)
    options.trace_block = settings.trace_block;
  return options;
}

void apply_stop(Device& device, StopReason reason) {
  if (reason == StopReason::kAwaitsSkippedBlocks || reason == StopReason::kSteeredByStaleData)
    return;
  if (reason != StopReason::kHang) {
    device.fault = reason == StopReason::kAssertion ? Error::kAssertion : Error::kLaunchFailed;
    return;
  }
  // Later launches are still worth checking, but must not be blamed for what this one left
  // unwritten.
  for (sim::Allocation* allocation : device.memory.global().live_allocations())
    allocation->set_written(0, allocation->size);
}

// A library's kernel may have no line of the user's. Host lines are slow to find, so only it gets
// one.
void name_launching_line(Reporter& reporter, const sim::Program& program,
                         const analysis::HostSite& site) {
  const diag::SourceLocation kernel = program.lines->line(program.location);
  if (site.python_line().known() || diag::libraries_of(kernel.file).empty()) return;
  const diag::LabelledLocation launch = site.location({});
  reporter.follow(launch.callers.empty() ? launch.where : launch.callers.back());
}

void run_checked(Device& device, const sim::Launch& launch, const analysis::Position& position) {
  const diag::DeferredInterruption interruption;
  Reporter& reporter = device.reporter;
  reporter.begin_launch(launch.program->name, launch.blocks_to_run());
  analysis::Outcome outcome;
  try {
    outcome = analysis::check_launch(launch, options_for(device));
  } catch (...) {
    device.fault = Error::kLaunchFailed;
    reporter.end_launch(analysis::summary_of(launch));
    throw;
  }
  if (!outcome.findings.empty()) name_launching_line(reporter, *launch.program, position.site);
  reporter.write(device.narrowing.discount_stale_host(outcome.findings));
  device.races.add(
      {RaceWatch::Work::Kind::kKernel, position, launch.program, outcome.effects.signals},
      std::move(outcome.effects.touches));
  for (const diag::ArrayUse& use : outcome.array_uses) reporter.write(use);
  if (outcome.trace) {
    reporter.write(*outcome.trace);
    ++device.traced_launches;
  }
  if (outcome.incomplete) reporter.write(*outcome.incomplete);
  reporter.end_launch(outcome.launch);
  device.pending_output += outcome.output;
  if (outcome.stop) apply_stop(device, *outcome.stop);
  if (outcome.stop) device.flush_output();
}

}  // namespace

Launch make_launch(Device& device, const Kernel& kernel, const LaunchShape& shape,
                   void* const* arguments) {
  const sim::Program& program = device.modules.program_of(kernel);
  Launch launch{&kernel, shape, std::vector<std::byte>(program.arguments->size)};
  for (const sim::Slot& slot : program.functions.front().parameters) {
    ensure(arguments != nullptr && *arguments != nullptr, "a pointer to an argument is null");
    std::memcpy(launch.arguments.data() + slot.offset, *arguments++, slot.size);
  }
  return launch;
}

void validate(Device& device, const Launch& command) {
  fail_unless(!device.has_refused, Error::kUnsupported);
  const sim::Launch launch = simulated(device, command);
  auto refusal = analysis::find_refusal(
      launch, {command.shape.shared_bytes, command.kernel->raised_shared_limit,
               command.shape.is_cooperative, command.kernel->max_cluster_blocks});
  if (!refusal) return;
  if (launch.blocks() == 0 && device.narrowing.host_may_know_stale_data()) {
    device.report(
        {.cause = diag::Cause::kSkipped,
         .message = fmt::format("kernel `{}` got an empty grid, which may follow from skipped work",
                                launch.program->short_name),
         .kernel = launch.program->name});
  } else {
    if (const auto site = analysis::HostSite::here(); !site.api_name().empty())
      site.add_location(refusal->finding, "launched here");
    device.reporter.begin_launch(launch.program->name, 0);
    device.reporter.write(refusal->finding);
    device.reporter.end_launch(analysis::summary_of(launch));
  }
  throw Failure{error_for(refusal->reason)};
}

void execute(Device& device, const Launch& command, const analysis::Position& position) {
  validate(device, command);
  sim::Launch launch = simulated(device, command);
  device.stack_limit_bytes = launch.stack_limit_bytes;  // as on a GPU, it stays raised
  std::ranges::copy(command.arguments, launch.program->arguments->data);
  if (!device.narrowing.admit(launch)) return;
  if (!command.shape.is_cooperative) return run_checked(device, launch, position);
  sim::Allocation& workspace =
      launch.memory->allocate(sim::Allocation::Kind::kVariable, 64, "grid barrier");
  launch.grid_workspace = workspace.address;
  run_checked(device, launch, position);
  device.races.forget(workspace, position.site);
  launch.memory->free(workspace);
}

}  // namespace smemkit::device
