#include "check/diag/finding.hpp"

#include <algorithm>

namespace smemkit::diag {

std::string_view name(Kind kind) {
  switch (kind) {
    case Kind::kRace:
      return "race";
    case Kind::kBarrierDivergence:
      return "barrier-divergence";
    case Kind::kOutOfBounds:
      return "out-of-bounds";
    case Kind::kUninitialized:
      return "uninitialized";
    case Kind::kMisaligned:
      return "misaligned";
    case Kind::kInvalidLaunch:
      return "invalid-launch";
    case Kind::kInvalidWarpMask:
      return "invalid-warp-mask";
    case Kind::kDeadlock:
      return "deadlock";
    case Kind::kTrap:
      return "trap";
    case Kind::kBankConflict:
      return "bank-conflict";
    case Kind::kUncoalesced:
      return "uncoalesced";
    case Kind::kInvalidCall:
      return "invalid-call";
    case Kind::kInvalidInstruction:
      return "invalid-instruction";
    case Kind::kLeak:
      return "leak";
  }
  return "unknown";
}

std::string_view name(Severity severity) {
  return severity == Severity::kError ? "error" : "warning";
}

std::string_view name(Cause cause) {
  switch (cause) {
    case Cause::kUnsupportedInstruction:
      return "unsupported-instruction";
    case Cause::kUnsupportedApi:
      return "unsupported-api";
    case Cause::kUnreadableModule:
      return "unreadable-module";
    case Cause::kLimit:
      return "limit";
    case Cause::kInstructionLimit:
      return "instruction-limit";
    case Cause::kTimeLimit:
      return "time-limit";
    case Cause::kHostCrash:
      return "host-crash";
    case Cause::kNoLaunch:
      return "no-launch";
    case Cause::kInterrupted:
      return "interrupted";
    case Cause::kSuppressedStop:
      return "suppressed-stop";
    case Cause::kInternalError:
      return "internal-error";
    case Cause::kSkipped:
      return "skipped";
    case Cause::kUncheckedProcess:
      return "unchecked-process";
  }
  return "unknown";
}

Findings::Site Findings::site_of(const Finding& finding) {
  Lines lines;
  for (const auto& location : finding.locations) {
    lines.emplace_back(location.where.file, location.where.line);
    for (const SourceLocation& caller : location.callers)
      lines.emplace_back(caller.file, caller.line);
  }
  std::ranges::sort(lines);
  lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
  return {finding.kind, finding.kernel, finding.variable, finding.aspect, std::move(lines)};
}

void Findings::add(Finding finding) {
  const auto [site, is_new] =
      sites_.try_emplace(site_of(finding), Entry{findings_.size(), finding.launch});
  if (is_new) {
    findings_.push_back(std::move(finding));
    return;
  }
  Entry& entry = site->second;
  Finding& merged = findings_[entry.index];
  const uint64_t count = merged.count + finding.count;
  const uint64_t launch_count = merged.launch_count + (finding.launch != entry.latest_launch);
  const bool stopped_launch = merged.stopped_launch || finding.stopped_launch;
  entry.latest_launch = finding.launch;
  if (std::tie(finding.severity, finding.weight) > std::tie(merged.severity, merged.weight))
    std::swap(merged, finding);
  for (std::string& test : finding.tests)
    if (std::ranges::count(merged.tests, test) == 0) merged.tests.push_back(std::move(test));
  merged.count = count;
  merged.stopped_launch = stopped_launch;
  merged.launch_count = launch_count;
}

size_t Findings::count(Severity severity) const {
  return std::ranges::count(findings_, severity, &Finding::severity);
}

}  // namespace smemkit::diag
