#include "check/report/report.hpp"

#include <algorithm>

namespace smemkit::report {
namespace {

bool chosen_by_user(const diag::Incomplete& reason) {
  if (reason.cause == diag::Cause::kSuppressedStop) return true;
  return reason.cause == diag::Cause::kInstructionLimit || reason.cause == diag::Cause::kTimeLimit;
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
    const bool allowed =
        report.policy.allow_incomplete && std::ranges::all_of(report.incomplete, chosen_by_user);
    return allowed ? kExitClean : kExitIncomplete;
  }
  return report.program.exit_code == 0 ? kExitClean : kExitProgramFailed;
}

}  // namespace smemkit::report
