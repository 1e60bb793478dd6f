#include "check/report/call_chain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "check/diag/system_headers.hpp"

namespace smemkit::report {

using diag::LabelledLocation;
using diag::SourceLocation;

std::vector<SourceLocation> whole_chain(const LabelledLocation& location) {
  std::vector<SourceLocation> chain = location.callees;
  chain.push_back(location.where);
  chain.insert(chain.end(), location.callers.begin(), location.callers.end());
  return chain;
}

std::vector<size_t> shown_calls(const LabelledLocation& location) {
  constexpr size_t kMaxShown = 5;
  const size_t lead = location.callees.size(), last = lead + location.callers.size();
  std::set<size_t> shown = {0, lead, last};
  for (size_t distance = 1; distance < kMaxShown; ++distance)
    for (const size_t index : {lead - distance, lead + distance})
      if (index <= last && shown.size() < kMaxShown) shown.insert(index);
  // A gap of one line takes as much room as the line.
  for (size_t index = 1; index < last; ++index)
    if (shown.contains(index - 1) && shown.contains(index + 1)) shown.insert(index);
  return {shown.rbegin(), shown.rend()};
}

std::string file_name(const SourceLocation& where) {
  return where.file.substr(where.file.rfind('/') + 1);
}

std::string chain_text(const LabelledLocation& location) {
  const std::vector<SourceLocation> chain = whole_chain(location);
  if (chain.size() == 1) return {};
  std::string text;
  size_t previous = chain.size();
  for (const size_t index : shown_calls(location)) {
    if (index + 1 < previous) text += fmt::format(" -> ({} more)", previous - index - 1);
    text += fmt::format("{}{}:{}", text.empty() ? "" : " -> ", file_name(chain[index]),
                        chain[index].line);
    previous = index;
  }
  return text;
}

std::string call_label(const LabelledLocation& location, size_t index) {
  return index < location.callees.size() ? "within that call" : "called from here";
}

std::vector<LabelledLocation> flattened(std::span<const LabelledLocation> locations) {
  std::vector<LabelledLocation> lines;
  std::set<std::pair<SourceLocation, std::string>> seen;
  const auto add = [&](const SourceLocation& where, const std::string& label) {
    if (seen.emplace(where, label).second) lines.push_back({where, label});
  };
  for (const LabelledLocation& location : locations) {
    add(location.where, location.label);
    const std::vector<SourceLocation> chain = whole_chain(location);
    for (size_t index = 0; index < chain.size(); ++index)
      if (index != location.callees.size() && !diag::is_system_header(chain[index].file))
        add(chain[index], call_label(location, index));
  }
  return lines;
}

std::vector<LabelledLocation> lines_of_group(const diag::Finding& finding) {
  std::set<SourceLocation> own, others;
  for (const LabelledLocation& location : finding.locations)
    for (const SourceLocation& line : whole_chain(location)) own.insert({line.file, line.line});
  for (const diag::Finding& member : finding.grouped)
    for (const LabelledLocation& location : member.locations) {
      others.insert({location.where.file, location.where.line});
      for (const SourceLocation& line : location.callers) others.insert({line.file, line.line});
    }
  std::vector<LabelledLocation> lines;
  for (const SourceLocation& line : others)
    if (line.known() && !own.contains(line)) lines.push_back({line, "the same cause shows here"});
  return lines;
}

std::vector<LabelledLocation> flattened(const diag::Finding& finding) {
  std::vector<LabelledLocation> lines = flattened(finding.locations);
  std::ranges::move(lines_of_group(finding), std::back_inserter(lines));
  return lines;
}

}  // namespace smemkit::report
