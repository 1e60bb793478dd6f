#include "check/device/misuses.hpp"

#include <fmt/core.h>

#include "check/device/device.hpp"

namespace smemkit::device {
namespace {

diag::Finding finding_for(const Misuse& misuse, const analysis::HostSite& site,
                          const std::string& returned) {
  const std::string function = site.api_name();
  diag::Finding finding{
      .kind = diag::Kind::kInvalidCall,
      .message = function.empty() ? "invalid call: " + misuse.what
                                  : fmt::format("invalid call to `{}`: {}", function, misuse.what),
      .depends_on_sizes = true};
  site.add_location(finding, returned.empty() ? "called here" : "returns " + returned);
  // Calls through one wrapper, and calls on unknown lines, stay apart.
  finding.aspect = function + finding.locations[0].label;
  for (const std::string& callers : finding.notes) finding.aspect += callers;
  for (const auto& [other, label] : misuse.related) other.add_location(finding, label);
  finding.notes.insert(finding.notes.begin(), misuse.notes.begin(), misuse.notes.end());
  if (!misuse.help.empty()) finding.help = {misuse.help};
  return finding;
}

}  // namespace

void Misuses::report(const Misuse& misuse, const analysis::HostSite& site,
                     const std::string& returned) {
  // An unsupported call has left its results unset, and the program may pass those on.
  if (is_ignoring_ || device_.has_refused) return;
  const auto [entry, is_new] = repeats_.try_emplace({site, returned});
  diag::Finding& finding = entry->second;
  if (!is_new) {
    ++finding.count;
    return;
  }
  finding = finding_for(misuse, site, returned);
  write(finding);
  finding.count = 0;
}

void Misuses::report_repeats() {
  for (const auto& [call, finding] : std::exchange(repeats_, {}))
    if (finding.count != 0) write(finding);
}

void Misuses::write(const diag::Finding& finding) {
  diag::Findings findings;
  findings.add(finding);
  device_.reporter.write(device_.narrowing.discount_stale_host(findings));
}

}  // namespace smemkit::device
