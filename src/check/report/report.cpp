#include "check/report/report.hpp"

#include <algorithm>
#include <csignal>

namespace smemkit::report {
namespace {

bool chosen_by_user(const diag::Incomplete& reason) {
  return reason.cause == diag::Cause::kInstructionLimit ||
         reason.cause == diag::Cause::kTimeLimit || reason.cause == diag::Cause::kSkipped ||
         reason.cause == diag::Cause::kSuppressedStop;
}

// A program that asserts its results aborts once work has been skipped.
bool is_incomplete_by_choice(const Report& report) {
  const bool may_abort =
      report.program.signal == SIGABRT &&
      std::ranges::count(report.incomplete, diag::Cause::kSkipped, &diag::Incomplete::cause) != 0;
  return std::ranges::all_of(report.incomplete, [&](const diag::Incomplete& reason) {
    return chosen_by_user(reason) ||
           (may_abort && reason.cause == diag::Cause::kHostCrash && reason.kernel.empty());
  });
}

}  // namespace

size_t Report::count(diag::Severity severity) const {
  return std::ranges::count(findings, severity, &diag::Finding::severity);
}

std::string_view name(Verdict verdict) {
  if (verdict == Verdict::kClean) return "clean";
  return verdict == Verdict::kErrors ? "errors" : "incomplete";
}

Verdict verdict(const Report& report) {
  const size_t failures =
      report.policy.strict ? report.findings.size() : report.count(diag::Severity::kError);
  if (failures > 0) return Verdict::kErrors;
  return report.incomplete.empty() ? Verdict::kClean : Verdict::kIncomplete;
}

int exit_code(const Report& report) {
  if (report.interrupted_by) return kExitSignalBase + *report.interrupted_by;
  const Verdict result = verdict(report);
  if (result == Verdict::kErrors) return kExitErrors;
  if (result == Verdict::kIncomplete) {
    // The program's own status is ignored here: cutting its work short spoils its results.
    const bool allowed = report.policy.allow_incomplete && is_incomplete_by_choice(report);
    return allowed ? kExitClean : kExitIncomplete;
  }
  return report.program.exit_code == 0 ? kExitClean : kExitProgramFailed;
}

}  // namespace smemkit::report
