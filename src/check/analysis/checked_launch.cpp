#include "check/analysis/checked_launch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "check/analysis/attempt.hpp"
#include "check/analysis/race/dropped_reads.hpp"
#include "check/analysis/skipped_work.hpp"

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
    case kAwaitsSkippedBlocks:
      incomplete.cause = diag::Cause::kSkipped;
      incomplete.message = fmt::format(
          "kernel `{}` was stopped where it waits for blocks that were skipped", kernel);
      incomplete.help.emplace_back("to check the rest of it, run it whole on a smaller input");
      break;
    case kSteeredByStaleData:
      incomplete.cause = diag::Cause::kSkipped;
      incomplete.message = fmt::format(
          "kernel `{}` was stopped where data from skipped work decides a branch or an address",
          kernel);
      incomplete.help.emplace_back("to check the rest of it, skip nothing and use a smaller input");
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

// One run of a launch, which its journal can still undo.
struct Pass {
  Outcome outcome;
  Footprints footprints;
  bool has_faults;
};

Pass conclude(Attempt& attempt, const std::optional<sim::Stop>& stop, const Narrator& narrator,
              const Options& options) {
  Report report = attempt.report();
  Outcome outcome{.launch = summary_of(narrator.launch()),
                  .findings = std::move(report.findings),
                  .trace = std::move(report.trace),
                  .array_uses = std::move(report.array_uses),
                  .output = attempt.take_output(),
                  .effects = std::move(report.effects)};
  outcome.launch.instructions = attempt.instructions();
  add_counters(report, narrator, outcome.launch);
  if (stop) {
    outcome.stop = stop->reason;
    outcome.incomplete = describe_stop(*stop, narrator, options);
  }
  return {std::move(outcome), std::move(report.footprints), attempt.has_faults()};
}

// Runs the launch until an attempt's hopes hold. `plan` is then that attempt's.
Pass run_attempts(const Narrator& narrator, const Options& options, WatchPlan& plan,
                  RacingReads& reads, std::optional<sim::Journal>& journal) {
  for (unsigned jobs = options.jobs;;) {
    sim::Journal& fresh = journal.emplace();
    try {
      Attempt attempt(narrator, options, plan, reads, fresh);
      return conclude(attempt, attempt.run(jobs), narrator, options);
    } catch (const Rerun& rerun) {
      plan = rerun.plan;
    } catch (const Attempt::NeedsOneThread&) {
      jobs = 1;
    }
    reads.sectors.clear();
    reads.witnesses.clear();
    fresh.roll_back();
  }
}

// Leaves in `journal` what can undo the launch.
Pass run_pass(const Narrator& narrator, const Options& options,
              std::optional<sim::Journal>& journal) {
  const sim::Launch& launch = narrator.launch();
  WatchPlan plan{.keeps_all_blocks =
                     launch.program->blocks_communicate || launch.cluster_blocks() > 1};
  RacingReads reads;
  Pass pass = run_attempts(narrator, options, plan, reads, journal);
  if (reads.witnesses.empty() || pass.outcome.stop || !journal) return pass;
  journal->roll_back();
  sim::Journal& of_replay = journal.emplace();
  const bool was_stopped =
      Attempt(narrator, options, plan, reads, of_replay, Attempt::Purpose::kReplay)
          .run(1)
          .has_value();
  if (was_stopped || reads.dropped.empty()) return pass;
  of_replay.roll_back();
  return run_attempts(narrator, options, plan, reads, journal);
}

void list_withheld(const diag::Findings& suspected, Outcome& outcome) {
  if (outcome.stop != sim::Stop::Reason::kSteeredByStaleData || !outcome.incomplete) return;
  std::set<std::string> seen;
  for (const diag::Finding& finding : outcome.findings.all()) seen.insert(finding.message);
  for (const diag::Finding& finding : suspected.all())
    if (finding.severity == diag::Severity::kError && seen.insert(finding.message).second)
      outcome.incomplete->notes.push_back("withheld, as it may follow from that: " +
                                          finding.message);
}

}  // namespace

diag::Launch summary_of(const sim::Launch& launch) {
  return {.kernel = launch.program->name,
          .grid = launch.grid,
          .block = launch.block,
          .static_shared_bytes = launch.program->static_shared_bytes,
          .dynamic_shared_bytes = launch.dynamic_shared_bytes,
          .registers = launch.registers,
          .symbol = std::string(launch.program->kernel->name)};
}

Outcome check_launch(const sim::Launch& launch, const Options& options) {
  using enum sim::Stop::Reason;
  const Narrator narrator(launch);
  std::optional<sim::Journal> journal;
  Pass pass = run_pass(narrator, options, journal);
  const bool read_stale = std::ranges::any_of(pass.footprints.read, &sim::Allocation::is_stale);
  if (read_stale && pass.has_faults && journal) {
    journal->roll_back();
    const StaleAsUndefined followed(pass.footprints.read);
    const Pass suspect = std::exchange(pass, run_pass(narrator, options, journal));
    list_withheld(suspect.outcome.findings, pass.outcome);
  }
  if (launch.is_sampled() || pass.outcome.stop == kSteeredByStaleData)
    mark_reachable_stale(launch, pass.outcome.stop ? Footprints{} : pass.footprints);
  if (read_stale)
    for (sim::Allocation* const allocation : pass.footprints.written) mark_stale(*allocation);
  return std::move(pass.outcome);
}

}  // namespace smemkit::analysis
