#include "check/analysis/cost_analysis.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "check/analysis/triton_kernels.hpp"
#include "check/diag/libraries.hpp"

namespace smemkit::analysis {
namespace {

void add_to(Tally& total, const Tally& part) {
  total.requests += part.requests;
  total.elements += part.elements;
  total.actual += part.actual;
  total.ideal += part.ideal;
  if (part.worst_waste() < total.worst_waste() ||
      (part.worst_waste() == total.worst_waste() && part.worst_block >= total.worst_block))
    return;
  total.site = part.site;
  total.is_matrix = part.is_matrix;
  total.worst = part.worst;
  total.worst_block = part.worst_block;
  total.worst_base = part.worst_base;
  total.worst_warp = part.worst_warp;
}

// The sites that share a line, an object and a direction.
struct LineTally {
  Tally total;
  Object object;
  std::set<uint64_t> starts;  // the first address of each site's worst request

  // Whether one instruction fills the gaps of another, as the parts of a split vector do.
  bool is_interleaved() const {
    return std::ranges::any_of(
        starts, [&](uint64_t start) { return starts.contains(start + total.worst.width); });
  }
};

}  // namespace

Tally& CostAnalysis::new_tally(sim::Site site, bool is_load) {
  return tallies_.emplace_back(Tally{.site = site, .is_load = is_load});
}

void CostAnalysis::keep_as_worst(Tally& tally, const sim::WarpAccess& access, uint32_t width,
                                 Cost cost) {
  tally.is_matrix = access.instruction->memory.is_matrix;
  tally.worst = {cost, access.lanes, width, access.offsets};
  tally.worst_block = access.warp->block().index();
  tally.worst_base = access.base_address();
  tally.worst_warp = access.warp->index();
}

void CostAnalysis::absorb(Analysis& other) {
  for (const Tally& part : static_cast<CostAnalysis&>(other).tallies_)
    add_to(tally_of(part.site, part.is_load), part);
}

void CostAnalysis::report(Report& report) const {
  std::map<std::tuple<std::vector<diag::SourceLocation>, bool, uint64_t>, LineTally> lines;
  for (const Tally* const tally : tallies_by_site_) {
    if (tally == nullptr) continue;
    count(*tally, report.counters[tally->site]);
    if (tally->worst_waste() == 0) continue;
    // A library's line is counted apart for each line that calls the library.
    std::vector<diag::SourceLocation> line;
    for (const diag::SourceLocation& each : narrator_.launch().program->source_lines(tally->site)) {
      line.push_back({each.file, each.line});
      if (diag::libraries_of(each.file).empty()) break;
    }
    const uint64_t start = tally->worst_base + tally->worst.offsets[0];
    const Object object = narrator_.object_at(space(), start);
    const auto [found, is_new] =
        lines.try_emplace({line, !tally->is_load, object.start}, LineTally{*tally, object});
    if (!is_new) add_to(found->second.total, *tally);
    found->second.starts.insert(start);
  }
  for (const auto& [key, line] : lines) {
    const Tally& tally = line.total;
    std::optional<diag::Finding> finding = describe(tally, line.object);
    if (!finding) continue;
    if (line.is_interleaved() && is_triton_kernel(*narrator_.launch().program))
      finding->pattern = diag::kTritonLayout;
    finding->aspect = tally.is_load ? "load" : "store";
    finding->count = tally.requests;
    finding->weight = tally.actual - tally.ideal;
    report.findings.add(std::move(*finding));
  }
}

std::vector<int64_t> CostAnalysis::worst_offsets(const Tally& tally, sim::LaneMask lanes,
                                                 const Object& object) {
  std::vector<int64_t> offsets;
  for (const uint32_t lane : sim::Each(lanes))
    offsets.push_back(
        static_cast<int64_t>(tally.worst_base + tally.worst.offsets[lane] - object.start));
  return offsets;
}

int64_t stride_of(const std::vector<int64_t>& offsets) {
  for (size_t i = 2; i < offsets.size(); ++i)
    if (offsets[i] - offsets[i - 1] != offsets[1] - offsets[0]) return 0;
  return offsets.size() < 2 ? 0 : std::abs(offsets[1] - offsets[0]);
}

}  // namespace smemkit::analysis
