#include "check/analysis/checked_launch.hpp"

#include <fmt/core.h>

#include <map>

#include "check/analysis/attempt.hpp"

namespace smemkit::analysis {
namespace {

std::optional<diag::Incomplete> describe_stop(const sim::Stop& stop, const Narrator& narrator,
                                              const Options& options) {
  using enum sim::Stop::Reason;
  const std::string& kernel = narrator.launch().program->short_name;
  diag::Incomplete incomplete{.kernel = narrator.launch().program->name,
                              .locations = narrator.locations(stop.site, "it had come to here")};
  switch (stop.reason) {
    case kUnsupported:
      incomplete.cause = diag::Cause::kUnsupportedInstruction;
      incomplete.message =
          fmt::format("unsupported instruction `{}` in kernel `{}`", stop.detail, kernel);
      incomplete.notes.emplace_back(
          "the rest of the launch was not run, and later CUDA calls fail");
      break;
    case kLimit:
      incomplete.cause = diag::Cause::kLimit;
      incomplete.message = fmt::format("kernel `{}` was stopped: {}", kernel, stop.detail);
      break;
    case kInstructionLimit:
      incomplete.cause = diag::Cause::kInstructionLimit;
      incomplete.message = fmt::format("kernel `{}` was stopped after {} instructions", kernel,
                                       options.max_instructions);
      incomplete.help.emplace_back(
          "if the kernel is not endless, raise --max-instructions or use a smaller input");
      break;
    case kInterrupted:
      incomplete.cause = diag::Cause::kInterrupted;
      incomplete.message = fmt::format("kernel `{}` was stopped", kernel);
      break;
    default:
      return std::nullopt;
  }
  return incomplete;
}

void add_counters(const Report& report, const Narrator& narrator, diag::Launch& launch) {
  std::map<ptx::LocationId, std::pair<sim::Site, diag::Counters>> locations;
  for (const auto& [site, counters] : report.counters) {
    auto& entry = locations[narrator.launch().program->code[site].location];
    entry.first = site;
    entry.second += counters;
    launch.counters += counters;
  }
  std::map<std::pair<std::string, uint32_t>, diag::Counters> lines;
  for (const auto& [location, entry] : locations) {
    const diag::SourceLocation where = narrator.line(entry.first);
    lines[{where.file, where.line}] += entry.second;
  }
  for (const auto& [where, counters] : lines)
    launch.lines.push_back({where.first, where.second, counters});
}

Outcome conclude(Attempt& attempt, const std::optional<sim::Stop>& stop, const Narrator& narrator,
                 const Options& options) {
  Report report = attempt.report();
  Outcome outcome{.launch = summary_of(narrator.launch()),
                  .findings = std::move(report.findings),
                  .trace = std::move(report.trace),
                  .array_uses = std::move(report.array_uses),
                  .output = attempt.take_output()};
  outcome.launch.instructions = attempt.instructions();
  add_counters(report, narrator, outcome.launch);
  if (stop) {
    outcome.stop = stop->reason;
    outcome.incomplete = describe_stop(*stop, narrator, options);
  }
  return outcome;
}

}  // namespace

diag::Launch summary_of(const sim::Launch& launch) {
  return {.kernel = launch.program->name,
          .grid = launch.grid,
          .block = launch.block,
          .static_shared_bytes = launch.program->static_shared_bytes,
          .dynamic_shared_bytes = launch.dynamic_shared_bytes};
}

Outcome check_launch(const sim::Launch& launch, const Options& options) {
  const Narrator narrator(launch);
  WatchPlan plan{.keeps_all_blocks = launch.program->blocks_communicate};
  for (unsigned jobs = options.jobs;;) {
    sim::Journal journal;
    try {
      const bool is_final = plan.keeps_all_blocks && plan.watches_everything;
      Attempt attempt(launch, narrator, options, plan, is_final ? nullptr : &journal);
      return conclude(attempt, attempt.run(jobs), narrator, options);
    } catch (const Rerun& rerun) {
      plan = rerun.plan;
    } catch (const Attempt::NeedsOneThread&) {
      jobs = 1;
    }
    journal.roll_back();
  }
}

}  // namespace smemkit::analysis
