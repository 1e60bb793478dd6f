// The assembler merges a thread's neighbouring accesses where it can prove their alignment, so a
// layout can change the requests themselves. Two outcomes are certain: a padding that keeps the
// alignment keeps the merge, and a site that comes to use both halves of a pair cannot be merged.
#include "check/advice/layout.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace smemkit::advice {
namespace {

using Action = diag::AccessSite::Action;

constexpr uint32_t kWidestBytes = 16;

uint32_t alignment_of(uint32_t bytes) { return std::min(bytes & -bytes, kWidestBytes); }

bool is_merged(const diag::AccessSite& site) { return site.issued_width != site.width; }

// Whether two sites that are apart now touch neighbours, which `alignment` would let merge.
bool has_mergeable_neighbours(const Array& array, uint32_t alignment) {
  std::map<std::tuple<Action, uint32_t, uint32_t>, uint32_t> site_at;
  for (const Request& request : array.requests)
    site_at[{array.sites[request.site].action, request.lanes, request.offsets[0]}] = request.site;
  return std::ranges::any_of(array.requests, [&](const Request& request) {
    const diag::AccessSite& site = array.sites[request.site];
    const uint32_t width = site.issued_width;
    if (site.action == Action::kAtomic || width < diag::kBankBytes || width >= alignment)
      return false;
    const auto next = site_at.find({site.action, request.lanes, request.offsets[0] + width});
    return next != site_at.end() && next->second != request.site;
  });
}

// For each merged site, whether the layout puts its accesses in both halves of an aligned pair.
std::vector<bool> scattered_sites(const Array& array, const Layout& layout) {
  std::vector<uint32_t> halves(array.sites.size());
  for (const Request& request : array.requests) {
    const diag::AccessSite& site = array.sites[request.site];
    if (!is_merged(site) || halves[request.site] == 3) continue;
    for (const uint32_t offset : request.offsets)
      halves[request.site] |= (layout.place(offset) & site.width) != 0 ? 2 : 1;
  }
  std::vector<bool> scattered(halves.size());
  for (size_t site = 0; site < halves.size(); ++site) scattered[site] = halves[site] == 3;
  return scattered;
}

}  // namespace

IssuedWidths present_widths(const Array& array) {
  IssuedWidths widths;
  for (const diag::AccessSite& site : array.sites)
    widths.push_back(site.action == Action::kAtomic ? 0 : site.issued_width);
  return widths;
}

std::optional<IssuedWidths> issued_widths(const Array& array, const Layout& layout) {
  IssuedWidths widths = present_widths(array);
  if (layout.kind == Layout::Kind::kUnchanged) return widths;
  const uint32_t alignment = alignment_of(layout.row_bytes + layout.padding_bytes);
  if (alignment > alignment_of(layout.row_bytes) && has_mergeable_neighbours(array, alignment))
    return std::nullopt;

  const std::vector<bool> scattered = scattered_sites(array, layout);
  uint32_t split_width = 0;
  for (size_t i = 0; i < widths.size(); ++i) {
    const diag::AccessSite& site = array.sites[i];
    if (scattered[i]) {
      widths[i] = split_width = site.width;
    } else if (is_merged(site) && (layout.kind == Layout::Kind::kSwizzle ||
                                   layout.padding_bytes % std::max(widths[i], 1U) != 0)) {
      return std::nullopt;
    }
  }
  // When a merge is split, its narrower parts may still pair up.
  const auto is_narrower_part = [&](const diag::AccessSite& site) {
    return is_merged(site) && site.width < split_width;
  };
  if (std::ranges::any_of(array.sites, is_narrower_part)) return std::nullopt;
  return widths;
}

diag::SharedRequest issue(const Array& array, const Request& request, const Layout& layout,
                          uint32_t width) {
  const diag::AccessSite& site = array.sites[request.site];
  diag::LaneOffsets offsets = request.offsets;
  for (uint32_t& offset : offsets) offset = array.start + layout.place(offset);
  return {diag::aligned(offsets, width), request.lanes, width,
          site.action == Action::kLoad && !site.is_matrix};
}

Counts count(const Array& array, const Layout& layout, const IssuedWidths& widths,
             uint64_t enough) {
  Counts counts;
  for (const Request& request : array.requests) {
    if (widths[request.site] == 0) continue;
    const diag::Cost cost = diag::bank_cost(issue(array, request, layout, widths[request.site]));
    counts.wavefronts += cost.actual * request.count;
    counts.conflicts += (cost.actual - cost.ideal) * request.count;
    if (counts.wavefronts > enough) break;
  }
  return counts;
}

}  // namespace smemkit::advice
