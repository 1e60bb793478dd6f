#include "check/report/html/pictures.hpp"

#include <algorithm>
#include <map>

#include "check/advice/wording.hpp"

#include "check/report/call_chain.hpp"

namespace smemkit::report {
namespace {

using Action = diag::AccessSite::Action;

bool is_at(const diag::AccessSite& site, const std::string& file, uint32_t line) {
  return site.where.line == line && site.where.file == file;
}

// Null for an idle lane.
Json lane_offsets(const diag::LaneOffsets& offsets, uint32_t lanes) {
  Json list = Json::array();
  for (uint32_t lane = 0; lane < diag::kLanes; ++lane)
    list.push_back((lanes >> lane & 1) != 0 ? Json(offsets[lane]) : Json());
  return list;
}

Json request_picture(const diag::SharedRequest& request) {
  const diag::Cost cost = diag::bank_cost(request);
  return {{"offsets", lane_offsets(request.offsets, request.lanes)},
          {"width", request.width},
          {"group", diag::group_size(request)},
          {"wavefronts", cost.actual},
          {"ideal", cost.ideal}};
}

Json proposed_pictures(const advice::Array& array, const advice::Request& request,
                       std::span<const advice::Advice> given) {
  Json list = Json::array();
  const auto found = std::ranges::find_if(given, [&](const advice::Advice& each) {
    return each.kernel == array.kernel && each.variable == array.name &&
           each.start == array.start && each.size_bytes == array.size_bytes;
  });
  if (found == given.end()) return list;
  for (const advice::Proposal& proposal : found->proposals) {
    list.push_back({{"instruction", advice::instruction(proposal.layout, found->element_bytes)},
                    {"request", request_picture(advice::issue(array, request, proposal.layout,
                                                              proposal.widths[request.site]))}});
  }
  return list;
}

// A request from one of these lines in which `lane` touches `offset`.
Json footprint(const advice::Array& array, const std::vector<diag::SourceLocation>& chain,
               bool writes, uint32_t lane, uint64_t offset) {
  for (const advice::Request& request : array.requests) {
    const diag::AccessSite& site = array.sites[request.site];
    const auto is_site = [&](const auto& where) { return is_at(site, where.file, where.line); };
    if (std::ranges::any_of(chain, is_site) && (site.action != Action::kLoad) == writes &&
        (request.lanes >> lane & 1) != 0 && offset - request.offsets[lane] < site.width)
      return {{"offsets", lane_offsets(request.offsets, request.lanes)}, {"width", site.width}};
  }
  return {};
}

}  // namespace

Json bank_pictures(std::span<const advice::Array> arrays, std::span<const advice::Advice> given,
                   const diag::LineCounters& line) {
  struct Worst {
    const advice::Array* array = nullptr;
    const advice::Request* request = nullptr;
    uint32_t waste = 0;
  };
  std::map<std::pair<std::string_view, Action>, Worst> worst;
  for (const advice::Array& array : arrays) {
    for (uint32_t index = 0; index < array.sites.size(); ++index) {
      const diag::AccessSite& site = array.sites[index];
      if (site.action == Action::kAtomic || site.issued_width == 0 ||
          !is_at(site, line.file, line.line))
        continue;
      for (const advice::Request& request : array.requests_of(index)) {
        const diag::Cost cost =
            diag::bank_cost(advice::issue(array, request, {}, site.issued_width));
        Worst& known = worst[{array.name, site.action}];
        if (known.request == nullptr || cost.actual - cost.ideal > known.waste)
          known = {&array, &request, cost.actual - cost.ideal};
      }
    }
  }
  Json list = Json::array();
  for (const auto& [key, each] : worst) {
    const auto& [array, request, waste] = each;
    const uint32_t width = array->sites[request->site].issued_width;
    list.push_back({{"variable", array->name},
                    {"writes", key.second == Action::kStore},
                    {"request", request_picture(advice::issue(*array, *request, {}, width))},
                    {"proposed", proposed_pictures(*array, *request, given)}});
  }
  return list;
}

Json race_picture(const diag::Finding& finding, std::span<const advice::Array> arrays) {
  if (!finding.overlap || finding.locations.empty()) return {};
  const diag::Overlap& overlap = *finding.overlap;
  const auto array = std::ranges::find_if(arrays, [&](const advice::Array& each) {
    return overlap.is_shared && each.start == overlap.object_start &&
           each.size_bytes == overlap.object_bytes;
  });
  Json accesses = Json::array();
  for (size_t side = 0; side < 2; ++side) {
    const size_t index = std::min<size_t>(overlap.locations[side], finding.locations.size() - 1);
    const auto& [where, label, callees, callers] = finding.locations[index];
    accesses.push_back(
        {{"label", label},
         {"line", where.line},
         {"warp", array == arrays.end() ? Json()
                                        : footprint(*array, whole_chain(finding.locations[index]),
                                                    overlap.writes[side], overlap.lanes[side],
                                                    overlap.offset_bytes)}});
  }
  const Json flat = {{"name", finding.variable},
                     {"bytes", overlap.object_bytes},
                     {"element_bytes", overlap.size_bytes},
                     {"row_bytes", nullptr}};
  return {{"tile", array == arrays.end() ? flat : tile_shape(*array)},
          {"offset", overlap.offset_bytes},
          {"bytes", overlap.size_bytes},
          {"accesses", accesses}};
}

Json tile_shape(const advice::Array& array) {
  return {{"name", array.name},
          {"bytes", array.size_bytes},
          {"element_bytes", array.element_bytes()},
          {"row_bytes", array.row_bytes ? Json(*array.row_bytes) : Json()}};
}

}  // namespace smemkit::report
