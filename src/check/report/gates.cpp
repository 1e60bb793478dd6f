#include "check/report/gates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "check/report/terminal_text.hpp"

namespace smemkit::report {
namespace {

using diag::Kind;

uint64_t conflicts(const diag::Counters& counters) {
  return counters.shared_load.conflicts + counters.shared_store.conflicts;
}

}  // namespace

void suppress(Report& report, std::span<const Suppression> suppressions) {
  std::map<std::string_view, std::string_view> symbols;
  for (const diag::Launch& launch : report.launches) symbols[launch.kernel] = launch.symbol;
  for (diag::Finding& finding : std::exchange(report.findings, {})) {
    const auto launched = symbols.find(finding.kernel);
    const std::string_view symbol =
        launched == symbols.end() ? std::string_view() : launched->second;
    const auto suppression = std::ranges::find_if(
        suppressions, [&](const Suppression& each) { return each.applies_to(finding, symbol); });
    if (suppression == suppressions.end()) {
      report.findings.push_back(std::move(finding));
      continue;
    }
    if (finding.stopped_launch) {
      report.incomplete.push_back(
          {.cause = diag::Cause::kSuppressedStop,
           .message = fmt::format("a suppressed `{}` kept kernel `{}` from running to its end",
                                  name(finding.kind), finding.kernel),
           .kernel = finding.kernel,
           .locations = finding.locations});
    }
    report.suppressed.push_back({std::move(finding), suppression->reason});
  }
}

void limit_conflicts(Report& report, uint64_t most) {
  struct Share {
    uint64_t conflicts = 0;
    uint64_t first_launch = 0;
  };
  std::map<std::tuple<std::string_view, std::string_view, uint32_t>, Share> shares;
  uint64_t total = 0;
  for (uint64_t index = 0; index < report.launches.size(); ++index) {
    const diag::Launch& launch = report.launches[index];
    for (const diag::LineCounters& line : launch.lines) {
      const uint64_t count = conflicts(line.counters);
      if (count == 0) continue;
      total += count;
      shares.try_emplace({launch.kernel, line.file, line.line}, Share{.first_launch = index})
          .first->second.conflicts += count;
    }
  }
  if (total <= most) return;
  const auto& [place, share] =
      *std::ranges::max_element(shares, {}, [](const auto& each) { return each.second.conflicts; });
  const auto& [kernel, file, line] = place;
  diag::Finding excess{.kind = Kind::kBankConflict,
                       .severity = diag::Severity::kError,
                       .kernel = std::string(kernel),
                       .count = total,
                       .message = fmt::format("the run has {}, and --max-conflicts allows {}",
                                              counted(total, "bank conflict"), most),
                       .launch = share.first_launch};
  const diag::SourceLocation where{std::string(file), line};
  excess.locations.push_back({where, fmt::format("this line has the most: {}", share.conflicts)});
  report.findings.insert(
      std::ranges::find(report.findings, diag::Severity::kWarning, &diag::Finding::severity),
      std::move(excess));
}

}  // namespace smemkit::report
