#include "check/advice/wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>

namespace smemkit::advice {
namespace {

std::string counts_text(const Counts& counts) {
  return fmt::format("{} wavefront{} and {} conflict{}", counts.wavefronts,
                     counts.wavefronts == 1 ? "" : "s", counts.conflicts,
                     counts.conflicts == 1 ? "" : "s");
}

void add_advice(const Advice& advice, diag::Finding& finding) {
  finding.notes.push_back(fmt::format(
      "taken as rows of {} {}-byte elements, `{}` has {} in {}",
      advice.row_bytes / advice.element_bytes, advice.element_bytes, advice.variable,
      counts_text(advice.counts),
      advice.launch_count == 1 ? "all" : fmt::format("{} launches", advice.launch_count)));
  if (advice.proposals.empty())
    finding.notes.emplace_back("no padding or swizzle was found that takes fewer wavefronts");
  for (const Proposal& proposal : advice.proposals) {
    finding.help.push_back(fmt::format(
        "{}{}: {}, for {} more bytes", &proposal == advice.proposals.data() ? "" : "or ",
        instruction(proposal.layout, advice.element_bytes), counts_text(proposal.counts),
        proposal.extra_bytes == 0 ? "no" : std::to_string(proposal.extra_bytes)));
  }
}

// Arrays of one name differ in their place or size.
const Array* array_of(const diag::Finding& finding, std::span<const Array> arrays) {
  const Array* found = nullptr;
  uint64_t most_conflicts = 0;
  const diag::SourceLocation& where = finding.locations.front().where;
  for (const Array& array : arrays) {
    if (array.name != finding.variable) continue;
    IssuedWidths at_line = present_widths(array);
    for (size_t site = 0; site < at_line.size(); ++site)
      if (array.sites[site].where.line != where.line) at_line[site] = 0;
    const uint64_t conflicts = count(array, {}, at_line).conflicts;
    if (found == nullptr || conflicts > most_conflicts) found = &array;
    most_conflicts = std::max(most_conflicts, conflicts);
  }
  return found;
}

void advise_kernel(std::span<diag::Finding* const> findings, std::span<const Array> arrays,
                   std::vector<Advice>& given) {
  std::map<const Array*, std::optional<Advice>> searches;
  for (diag::Finding* finding : findings) {
    const Array* const array = array_of(*finding, arrays);
    if (array == nullptr) continue;
    const auto [entry, is_new] = searches.try_emplace(array);
    std::optional<Advice>& advice = entry->second;
    if (is_new) advice = search(*array);
    if (advice) {
      add_advice(*advice, *finding);
      if (is_new) given.push_back(*advice);
    } else {
      finding->notes.push_back(
          fmt::format("the accesses to `{}` {}, so no other layout was tried", array->name,
                      array->is_complete ? "show no row length" : "could not all be recorded"));
    }
  }
}

}  // namespace

std::vector<Advice> advise(std::span<diag::Finding> findings,
                           std::span<const diag::ArrayUse> uses) {
  std::map<std::string_view, std::vector<diag::Finding*>> by_kernel;
  for (diag::Finding& finding : findings)
    if (finding.kind == diag::Kind::kBankConflict && !finding.locations.empty())
      by_kernel[finding.kernel].push_back(&finding);
  std::vector<Advice> given;
  for (const auto& [kernel, conflicts] : by_kernel)
    advise_kernel(conflicts, gather(uses, kernel), given);
  return given;
}

std::string instruction(const Layout& layout, uint32_t element_bytes) {
  if (layout.kind == Layout::Kind::kPadding) {
    return fmt::format("pad each row from {} to {} elements", layout.row_bytes / element_bytes,
                       (layout.row_bytes + layout.padding_bytes) / element_bytes);
  }
  const auto unless_one = [](std::string_view operation, uint32_t operand) {
    return operand == 1 ? "" : fmt::format(" {} {}", operation, operand);
  };
  return fmt::format("swizzle `[row][col]` to `[row][col ^ (row{} % {}{})]`",
                     unless_one("/", layout.rows_per_step), layout.steps,
                     unless_one("*", layout.step_bytes / element_bytes));
}

}  // namespace smemkit::advice
