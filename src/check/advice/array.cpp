#include "check/advice/array.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "check/advice/row_length.hpp"

namespace smemkit::advice {
namespace {

std::vector<diag::AccessSite> all_sites(std::span<const diag::ArrayUse* const> uses) {
  std::set<diag::AccessSite> sites;
  for (const diag::ArrayUse* use : uses) sites.insert(use->sites.begin(), use->sites.end());
  return {sites.begin(), sites.end()};
}

Array merge(std::span<const diag::ArrayUse* const> uses) {
  const diag::ArrayUse& first = *uses.front();
  Array array{first.kernel, first.name, first.start, first.size_bytes, first.spare_bytes};
  array.sites = all_sites(uses);
  std::map<std::tuple<uint32_t, uint32_t, diag::LaneOffsets>, uint64_t> counts;
  for (const diag::ArrayUse* use : uses) {
    array.spare_bytes = std::min(array.spare_bytes, use->spare_bytes);
    array.launch_count += use->launch_count;
    array.is_complete &= use->is_complete;
    if (counts.size() > kMaxRequests) continue;
    std::vector<uint32_t> site_indices;
    site_indices.reserve(use->sites.size());
    for (const diag::AccessSite& site : use->sites)
      site_indices.push_back(std::ranges::lower_bound(array.sites, site) - array.sites.begin());
    for (const diag::AccessPattern& pattern : use->patterns) {
      auto [lanes, offsets] = use->shapes[pattern.shape];
      for (uint32_t& offset : offsets) offset += pattern.origin - array.start;
      counts[{site_indices[pattern.site], lanes, offsets}] += pattern.count * use->launch_count;
    }
  }
  array.is_complete &= counts.size() <= kMaxRequests;
  for (const auto& [key, count] : counts)
    array.requests.push_back({get<0>(key), get<1>(key), get<2>(key), count});
  array.row_bytes = infer_row_bytes(array);
  return array;
}

}  // namespace

std::span<const Request> Array::requests_of(uint32_t site) const {
  const auto found = std::ranges::equal_range(requests, site, {}, &Request::site);
  return {found.begin(), found.end()};
}

uint32_t Array::element_bytes() const {
  if (sites.empty()) return diag::kBankBytes;
  return std::ranges::min(sites, {}, &diag::AccessSite::width).width;
}

std::vector<Array> gather(std::span<const diag::ArrayUse> uses, std::string_view kernel) {
  std::map<std::tuple<uint32_t, uint32_t, std::string_view>, std::vector<const diag::ArrayUse*>>
      groups;
  for (const diag::ArrayUse& use : uses)
    if (use.kernel == kernel) groups[{use.start, use.size_bytes, use.name}].push_back(&use);
  std::vector<Array> arrays;
  arrays.reserve(groups.size());
  for (const auto& [key, group] : groups) arrays.push_back(merge(group));
  return arrays;
}

}  // namespace smemkit::advice
