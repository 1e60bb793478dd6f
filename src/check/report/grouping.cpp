#include "check/report/grouping.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <span>
#include <tuple>
#include <utility>

#include "check/diag/abridged_name.hpp"
#include "check/report/call_chain.hpp"
#include "check/report/terminal_text.hpp"

namespace smemkit::report {
namespace {

using diag::Finding;

using Family = std::tuple<diag::Kind, std::string, std::string, std::string, std::string>;
using Access = std::vector<diag::SourceLocation>;  // a line and its callers, outermost first

Family family_of(const Finding& finding) {
  const bool is_cost =
      finding.kind == diag::Kind::kBankConflict || finding.kind == diag::Kind::kUncoalesced;
  return {finding.kind,
          finding.kernel.substr(0, is_cost ? std::string::npos : finding.kernel.find('<')),
          finding.variable, finding.aspect, finding.pattern};
}

// Callers that the accesses have in common are left out, since the fault then lies in the callee.
std::vector<Access> accesses_of(const Finding& finding) {
  std::vector<Access> accesses;
  for (const diag::LabelledLocation& location : finding.locations) {
    const bool is_launch = location.where == finding.launched_at;
    if (!location.where.known() || is_launch) continue;
    Access& access = accesses.emplace_back(location.callers.rbegin(), location.callers.rend());
    access.push_back(location.where);
    for (diag::SourceLocation& line : access) line.column = 0;
  }
  const auto shares_caller = [&](const Access& access) {
    return access.size() > 1 && access.front() == accesses[0].front();
  };
  while (accesses.size() > 1 && std::ranges::all_of(accesses, shares_caller))
    for (Access& access : accesses) access.erase(access.begin());
  return accesses;
}

// For each finding, the index of the first in its group.
std::vector<size_t> find_leaders(std::span<const Finding> findings) {
  std::vector<size_t> leaders(findings.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader_of = [&](size_t index) {
    while (leaders[index] != index) index = leaders[index] = leaders[leaders[index]];
    return index;
  };
  std::map<Family, std::map<Access, size_t>> first_with;
  for (size_t index = 0; index < findings.size(); ++index) {
    if (findings[index].kernel.empty()) continue;
    std::map<Access, size_t>& family = first_with[family_of(findings[index])];
    for (Access& access : accesses_of(findings[index])) {
      const size_t theirs = leader_of(family.try_emplace(std::move(access), index).first->second);
      const size_t ours = leader_of(index);
      leaders[std::max(theirs, ours)] = std::min(theirs, ours);
    }
  }
  for (size_t index = 0; index < findings.size(); ++index) leaders[index] = leader_of(index);
  return leaders;
}

// "scan.cu:7-9, scan.cu:12"
std::string line_ranges(std::span<const diag::LabelledLocation> lines) {
  constexpr size_t kMaxRanges = 6;
  std::string text;
  for (size_t count = 0; !lines.empty(); ++count) {
    if (count == kMaxRanges) return text + " and " + counted(lines.size(), "more line");
    const diag::SourceLocation& first = lines[0].where;
    size_t length = 1;
    while (length < lines.size() && lines[length].where.file == first.file &&
           lines[length].where.line == first.line + length)
      ++length;
    text += fmt::format("{}{}:{}", count == 0 ? "" : ", ", file_name(first), first.line);
    if (length > 1) text += fmt::format("-{}", first.line + length - 1);
    lines = lines.subspan(length);
  }
  return text;
}

void describe_group(Finding& leader) {
  std::set<std::string> kernels;
  for (const Finding& member : leader.grouped) {
    if (member.kernel != leader.kernel) kernels.insert(member.kernel);
    for (const std::string& test : member.tests)
      if (std::ranges::count(leader.tests, test) == 0) leader.tests.push_back(test);
  }
  const std::vector<diag::LabelledLocation> lines = lines_of_group(leader);
  std::string note = "the same cause gives " + counted(leader.grouped.size(), "more finding");
  if (!lines.empty()) note += ", at " + line_ranges(lines);
  if (!kernels.empty()) note += fmt::format(", in `{}`", diag::abridged_name(*kernels.begin()));
  if (kernels.size() > 1) note += " and " + counted(kernels.size() - 1, "other instance");
  leader.notes.push_back(std::move(note));
  if (leader.kind == diag::Kind::kRace && !lines.empty())
    leader.help.emplace_back("the accesses on those other lines need ordering too");
}

}  // namespace

void group_by_cause(std::vector<Finding>& findings) {
  const std::vector<size_t> leaders = find_leaders(findings);
  for (size_t index = 0; index < findings.size(); ++index)
    if (leaders[index] != index)
      findings[leaders[index]].grouped.push_back(std::move(findings[index]));
  std::vector<Finding> groups;
  for (size_t index = 0; index < findings.size(); ++index) {
    if (leaders[index] != index) continue;
    if (!findings[index].grouped.empty()) describe_group(findings[index]);
    groups.push_back(std::move(findings[index]));
  }
  findings = std::move(groups);
}

}  // namespace smemkit::report
