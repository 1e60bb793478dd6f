#include "check/driver/collect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "check/report/terminal_text.hpp"

namespace smemkit::driver {
namespace {

using diag::Cause;
using diag::Incomplete;

std::string whereabouts(const diag::Run& run) {
  if (run.running) return fmt::format("during a launch of kernel `{}`", run.running->kernel);
  if (run.launches.empty()) return "in host code, before any launch";
  return fmt::format("in host code, after {}",
                     report::counted(run.launches.size(), "launch", "launches"));
}

// A launch that was stopped has said where it was, but only the driver knows why.
Incomplete stop_reason(diag::Run& run, const Ending& ending) {
  Incomplete reason{.cause = Cause::kInterrupted, .kernel = run.running ? run.running->kernel : ""};
  std::string where = whereabouts(run);
  const auto stopped = std::ranges::find(run.incomplete, Cause::kInterrupted, &Incomplete::cause);
  if (stopped != run.incomplete.end()) {
    reason = *stopped;
    where = fmt::format("during a launch of kernel `{}`", reason.kernel);
    std::erase_if(run.incomplete,
                  [](const Incomplete& other) { return other.cause == Cause::kInterrupted; });
  }
  if (ending.interrupted_by || !ending.timed_out_after) {
    reason.message = "the run was interrupted " + where;
    return reason;
  }
  reason.cause = Cause::kTimeLimit;
  reason.message =
      fmt::format("the time limit of {:g} s ran out {}", ending.timed_out_after->count(), where);
  reason.help = {"if the program is not stuck, give it a smaller input or raise --timeout"};
  return reason;
}

Incomplete outlived_reason(const std::vector<std::string>& names) {
  const std::string others =
      names.size() > 1
          ? " and " + report::counted(names.size() - 1, "other process", "other processes")
          : "";
  return {
      .cause = Cause::kUncheckedProcess,
      .message = fmt::format("the program ended and left `{}`{} running", names.front(), others),
      .notes = {"what had not ended a few seconds later was stopped, and its remaining work is "
                "unchecked"},
      .help = {"make the program wait for what it starts, as a script does with `wait`"}};
}

Incomplete crash_reason(const diag::Run& run, int signal) {
  const char* abbreviation = sigabbrev_np(signal);
  Incomplete reason{
      .cause = Cause::kHostCrash,
      .message = fmt::format("the program was killed by SIG{} ({}) {}",
                             abbreviation != nullptr ? abbreviation : std::to_string(signal),
                             strsignal(signal), whereabouts(run)),
      .kernel = run.running ? run.running->kernel : ""};
  if (signal == SIGKILL) {
    reason.help = {"the system may have run out of memory; try a smaller input"};
  } else if (signal == SIGSEGV && !run.running) {
    reason.help = {"look for host code that dereferences a device pointer or overruns an array"};
  }
  return reason;
}

Incomplete no_launch_reason(const diag::Run& run) {
  Incomplete reason{.cause = Cause::kNoLaunch,
                    .message = "the program launched no kernel, so nothing was checked"};
  if (!run.host_work.empty()) {
    reason.notes = {fmt::format("it ran only {}'s own ops, whose kernels cannot be checked",
                                run.host_work.front().library)};
  } else if (run.runtime_loaded) {
    reason.help = {"if it needs arguments, give them after `--`",
                   "if it starts another program or loads a library that uses CUDA, build that one "
                   "with `-cudart shared`"};
  } else {
    reason.notes = {"it never loaded the checker's CUDA runtime"};
    reason.help = {"link it dynamically, with `nvcc -cudart shared`"};
  }
  return reason;
}

}  // namespace

report::Report collect(diag::Run run, Ending ending) {
  if (!ending.stopped_descendants.empty())
    ending.known_gaps.push_back(outlived_reason(ending.stopped_descendants));
  std::optional<Incomplete> last;
  if (ending.interrupted_by || ending.timed_out_after) {
    last = stop_reason(run, ending);
  } else if (ending.program.signal) {
    last = crash_reason(run, *ending.program.signal);
  } else if (run.running) {
    last = {.cause = Cause::kHostCrash,
            .message = "the program ended " + whereabouts(run),
            .kernel = run.running->kernel};
  } else if (run.launches.empty() && run.incomplete.empty() && ending.known_gaps.empty()) {
    last = no_launch_reason(run);
  }

  report::Report report{.program = ending.program,
                        .interrupted_by = ending.interrupted_by,
                        .incomplete = std::move(run.incomplete),
                        .launches = std::move(run.launches),
                        .traces = std::move(run.traces),
                        .array_uses = std::move(run.array_uses),
                        .library_code = std::move(run.library_code),
                        .host_work = std::move(run.host_work)};
  for (const diag::Severity severity : {diag::Severity::kError, diag::Severity::kWarning}) {
    for (const diag::Finding& finding : run.findings.all())
      if (finding.severity == severity) report.findings.push_back(finding);
  }
  std::ranges::move(ending.known_gaps, std::back_inserter(report.incomplete));
  if (last) report.incomplete.push_back(std::move(*last));
  if (report.launches.empty() && !run.running &&
      std::ranges::count(report.incomplete, Cause::kSkipped, &Incomplete::cause) != 0)
    report.incomplete.push_back({.cause = Cause::kNoLaunch,
                                 .message = "no launch matched --kernel, so nothing was checked"});
  return report;
}

void show_user_paths(report::Report& report, const Staging& staging) {
  std::map<std::string, std::string> user_paths;
  const auto rewrite_path = [&](std::string& path) {
    const auto [entry, is_new] = user_paths.try_emplace(path);
    if (is_new) entry->second = staging.user_path(path);
    path = entry->second;
  };
  const auto rewrite = [&](auto& diagnostic) {
    diagnostic.message = staging.restore_paths(diagnostic.message);
    for (std::string& note : diagnostic.notes) note = staging.restore_paths(note);
    for (std::string& help : diagnostic.help) help = staging.restore_paths(help);
    for (auto& location : diagnostic.locations) {
      rewrite_path(location.where.file);
      for (diag::SourceLocation& line : location.callees) rewrite_path(line.file);
      for (diag::SourceLocation& line : location.callers) rewrite_path(line.file);
    }
  };
  for (diag::Finding& finding : report.findings) rewrite_path(finding.launched_at.file);
  std::ranges::for_each(report.findings, rewrite);
  std::ranges::for_each(report.incomplete, rewrite);
  for (diag::Launch& launch : report.launches)
    for (diag::LineCounters& line : launch.lines) rewrite_path(line.file);
  for (diag::Trace& trace : report.traces)
    for (diag::TraceEvent& event : trace.events) rewrite_path(event.where.file);
  for (diag::ArrayUse& use : report.array_uses)
    for (diag::AccessSite& site : use.sites) rewrite_path(site.where.file);
}

}  // namespace smemkit::driver
