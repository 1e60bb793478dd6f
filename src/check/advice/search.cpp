#include "check/advice/search.hpp"

#include <algorithm>
#include <utility>

namespace smemkit::advice {
namespace {

// A shift by this much lands on the same banks again.
constexpr uint32_t kPeriodBytes = diag::kBanks * diag::kBankBytes;
constexpr uint32_t kMostRowsPerStep = 16;
// `wmma` takes only rows that are a multiple of this apart.
constexpr uint32_t kFragmentStrideBytes = 16;

// What a layout must move in one piece, so that every access stays aligned.
uint32_t grain_bytes(const Array& array) {
  uint32_t grain = 1;
  for (const diag::AccessSite& site : array.sites)
    grain = std::max<uint32_t>(grain, site.is_fragment ? kFragmentStrideBytes : site.width);
  return grain;
}

// Both lists put the cheaper, or the simpler, first.
std::vector<Layout> paddings(const Array& array, uint32_t row_bytes) {
  std::vector<Layout> layouts;
  const uint32_t grain = grain_bytes(array);
  for (uint32_t padding = grain; padding < kPeriodBytes; padding += grain) {
    const Layout layout{Layout::Kind::kPadding, row_bytes, padding};
    if (layout.extra_bytes(array) <= array.spare_bytes) layouts.push_back(layout);
  }
  return layouts;
}

std::vector<Layout> swizzles(const Array& array, uint32_t row_bytes) {
  std::vector<Layout> layouts;
  if (std::ranges::any_of(array.sites, &diag::AccessSite::is_fragment)) return layouts;
  const uint32_t grain = std::max(grain_bytes(array), diag::kBankBytes);
  for (uint32_t rows = 1; rows <= kMostRowsPerStep; rows *= 2)
    for (uint32_t step = grain; step < kPeriodBytes; step *= 2)
      for (uint32_t span = 2 * step; span <= kPeriodBytes && row_bytes % span == 0; span *= 2)
        layouts.push_back({.kind = Layout::Kind::kSwizzle,
                           .row_bytes = row_bytes,
                           .rows_per_step = rows,
                           .steps = span / step,
                           .step_bytes = step});
  return layouts;
}

std::optional<Proposal> best_of(const Array& array, const std::vector<Layout>& layouts,
                                uint64_t to_beat) {
  std::optional<Proposal> best;
  for (const Layout& layout : layouts) {
    const std::optional<IssuedWidths> widths = issued_widths(array, layout);
    if (!widths) continue;
    const Counts counts = count(array, layout, *widths, to_beat);
    if (counts.wavefronts >= to_beat) continue;
    best = {layout, *widths, counts, layout.extra_bytes(array)};
    to_beat = counts.wavefronts;
  }
  return best;
}

}  // namespace

std::optional<Advice> search(const Array& array) {
  const std::optional<uint32_t> row = array.row_bytes;
  if (!array.is_complete || !row || *row % grain_bytes(array) != 0) return std::nullopt;
  Advice advice{.kernel = array.kernel,
                .variable = array.name,
                .start = array.start,
                .size_bytes = array.size_bytes,
                .row_bytes = *row,
                .element_bytes = array.element_bytes(),
                .launch_count = array.launch_count,
                .counts = count(array, {}, present_widths(array))};
  for (const std::vector<Layout>& layouts : {swizzles(array, *row), paddings(array, *row)})
    if (const auto best = best_of(array, layouts, advice.counts.wavefronts))
      advice.proposals.push_back(*best);
  std::ranges::sort(advice.proposals, {}, [](const Proposal& proposal) {
    return std::pair(proposal.counts.wavefronts, proposal.extra_bytes);
  });
  return advice;
}

}  // namespace smemkit::advice
