#include "check/report/library_code.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "check/diag/libraries.hpp"
#include "check/report/call_chain.hpp"

namespace smemkit::report {
namespace {

using diag::LabelledLocation;
using diag::SourceLocation;
using Role = Author::Role;

// The innermost of the lines that tell the user most.
size_t best_line(const std::vector<SourceLocation>& chain, Authorship& authorship) {
  const auto role = [&](const SourceLocation& line) { return authorship.of(line.file).role; };
  return std::ranges::max_element(chain, {}, role) - chain.begin();
}

// What an adapter has marked, and what Triton lays out: it carves all its tiles from one array.
std::string marked_library(const Report& report, const diag::Finding& finding) {
  for (const diag::LibraryCode& code : report.library_code) {
    const auto is_in_folder = [&](const LabelledLocation& location) {
      return location.where.known() &&
             std::filesystem::absolute(location.where.file).native().starts_with(code.folder);
    };
    if ((!code.kernel.empty() || !code.variable.empty()) &&
        (code.kernel.empty() || code.kernel == finding.kernel) &&
        (code.variable.empty() || code.variable == finding.variable) &&
        (code.folder.empty() || std::ranges::any_of(finding.locations, is_in_folder)))
      return code.library;
  }
  const bool is_tritons = finding.variable == "global_smem" && !finding.locations.empty() &&
                          finding.locations[0].where.file.ends_with(".py");
  return is_tritons || finding.pattern == diag::kTritonLayout ? "Triton" : "";
}

// A finding is a library's if that decides each access, all within one call by the user, or with
// none. What happens between two calls is the user's to order.
std::string library_by_lines(const diag::Finding& finding, Authorship& authorship) {
  std::string library;
  std::set<std::vector<SourceLocation>> calls;
  for (const LabelledLocation& location : finding.locations) {
    if (!location.where.known()) return {};
    const std::vector<SourceLocation> chain = whole_chain(location);
    const auto call = std::ranges::find_if(chain, [&](const SourceLocation& line) {
      return authorship.of(line.file).library.empty();
    });
    const std::vector<SourceLocation> inside(chain.begin(), call);
    if (inside.empty()) return {};
    const Author& author = authorship.of(inside[best_line(inside, authorship)].file);
    // An accessor that the compiler did not inline has no known caller, and nor has a kernel.
    const bool is_whole_kernel = call == chain.end() && finding.launched_at.known();
    if (author.role != Role::kAlgorithm && !is_whole_kernel) return {};
    library = author.library;
    calls.emplace(call, chain.end());
  }
  return calls.size() == 1 ? library : "";
}

void move_to_best_line(LabelledLocation& location, Authorship& authorship) {
  if (!location.where.known()) return;
  const std::vector<SourceLocation> chain = whole_chain(location);
  const auto best = chain.begin() + best_line(chain, authorship);
  location.where = *best;
  location.callers.assign(best + 1, chain.end());
  location.callees.assign(chain.begin(), best);
}

void lead(diag::Finding& finding, bool is_library_kernel, Authorship& authorship) {
  std::vector<LabelledLocation>& locations = finding.locations;
  for (LabelledLocation& location : locations) move_to_best_line(location, authorship);
  auto own = std::ranges::find_if(locations, [&](const LabelledLocation& location) {
    return location.where.known() && authorship.of(location.where.file).role >= Role::kOutsider;
  });
  if ((own == locations.end() || is_library_kernel) && finding.launched_at.known()) {
    own = std::ranges::find(locations, finding.launched_at, &LabelledLocation::where);
    if (own == locations.end()) own = locations.insert(own, {finding.launched_at, "launched here"});
  }
  if (own == locations.end()) return;
  const auto moved = static_cast<uint32_t>(own - locations.begin());
  std::rotate(locations.begin(), own, own + 1);
  if (!finding.overlap) return;
  for (uint32_t& index : finding.overlap->locations)
    index = index == moved ? 0 : index + (index < moved ? 1 : 0);
}

}  // namespace

std::string library_of_kernel(const Report& report, const std::string& kernel) {
  for (const diag::LibraryCode& code : report.library_code)
    if (!kernel.empty() && code.kernel == kernel && code.variable.empty()) return code.library;
  return {};
}

void fold_library_warnings(Report& report, Authorship& authorship) {
  for (diag::Finding& finding : std::exchange(report.findings, {})) {
    finding.library = marked_library(report, finding);
    if (finding.library.empty()) finding.library = library_by_lines(finding, authorship);
    const bool folds = finding.severity == diag::Severity::kWarning && !finding.library.empty() &&
                       !report.policy.shows_library_warnings;
    (folds ? report.folded : report.findings).push_back(std::move(finding));
  }
}

void lead_with_own_lines(Report& report, Authorship& authorship) {
  const auto lead_finding = [&](diag::Finding& finding) {
    lead(finding, !library_of_kernel(report, finding.kernel).empty(), authorship);
  };
  std::ranges::for_each(report.findings, lead_finding);
  std::ranges::for_each(report.folded, lead_finding);
  for (SuppressedFinding& suppressed : report.suppressed) lead_finding(suppressed.finding);
  for (diag::Incomplete& reason : report.incomplete)
    for (LabelledLocation& location : reason.locations) move_to_best_line(location, authorship);
}

}  // namespace smemkit::report
