#include "check/analysis/race/tensor_map_fences.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <set>

namespace smemkit::analysis {
namespace {

// Older ones are merged, which can only hide a fault.
constexpr size_t kMapFencesKept = 64;

WarpId warp_of(const sim::Culprits& who) {
  return warp_id(who.warp.block().index(), who.warp.index());
}

bool comes_after(const Clock& clock, const MapWrite& write) {
  return unknown_to(clock, Reach::kAllMemory, write.stamp.warp, write.lanes, write.stamp.time) == 0;
}

}  // namespace

void TensorMapFences::add(Fences& fences, const sim::Culprits& who, Fence fence) {
  std::deque<Fence>& own = fences[warp_of(who)];
  own.push_back(std::move(fence));
  if (own.size() <= kMapFencesKept) return;
  own[1].lanes |= own[0].lanes;
  own[1].time = own[0].time;
  own[1].scope = std::max(own[0].scope, own[1].scope);
  own[1].covers.join(own[0].covers);
  own.pop_front();
}

std::optional<Clock> TensorMapFences::covered(const Fences& fences, uint32_t block,
                                              const Clock& known, sim::Scope distance) {
  std::optional<Clock> all;
  for (auto entry = fences.lower_bound(warp_id(block, 0));
       entry != fences.end() && block_of(entry->first) == block; ++entry) {
    sim::LaneMask left = sim::kAllLanes;
    for (const Fence& fence : std::views::reverse(entry->second)) {
      const sim::LaneMask lanes = fence.scope >= distance ? fence.lanes & left : 0;
      const sim::LaneMask seen =
          lanes & ~unknown_to(known, Reach::kAllMemory, entry->first, lanes, fence.time);
      if (seen != 0) (all ? *all : all.emplace()).join(fence.covers);
      left &= ~seen;
    }
  }
  return all;
}

// The releasing fence is looked for in the blocks of the writers, and in that of `who`.
Clock TensorMapFences::released(const Clock& known, const Ordering& ordering,
                                const sim::Culprits& who, sim::Scope scope,
                                std::span<const MapWrite> writes) const {
  std::set<uint32_t> blocks = {block_of(warp_of(who))};
  for (const MapWrite& write : writes) blocks.insert(block_of(write.stamp.warp));
  Clock all;
  for (const uint32_t block : blocks)
    if (const sim::Scope distance = ordering.distance_to(warp_id(block, 0)); scope >= distance)
      all.join(covered(releases_, block, known, distance).value_or(Clock()));
  return all;
}

void TensorMapFences::release(const sim::Culprits& who, sim::Scope scope, Ordering& ordering) {
  const uint32_t time = ordering.now();
  add(releases_, who, {who.lanes, time, scope, ordering.knowledge(who.warp.index(), who.lanes)});
}

void TensorMapFences::acquire(const sim::Culprits& who, sim::Scope scope, Ordering& ordering,
                              uint64_t address, std::span<const MapWrite> writes) {
  const uint32_t time = ordering.now();
  const Clock known = ordering.knowledge(who.warp.index(), who.lanes);
  add(acquisitions_[block_of(warp_of(who))][address], who,
      {who.lanes, time, scope, released(known, ordering, who, scope, writes)});
}

// A write that is not even ordered before the use is a race of the ordinary kind.
std::optional<MissingMapFence> TensorMapFences::check_use(const sim::Culprits& who,
                                                          Ordering& ordering, uint64_t address,
                                                          std::span<const MapWrite> writes) const {
  const Clock known = ordering.knowledge(who.warp.index(), who.lanes);
  const uint32_t block = block_of(warp_of(who));
  std::optional<Clock> acquired;
  if (const auto own = acquisitions_.find(block); own != acquisitions_.end())
    if (const auto fences = own->second.find(address); fences != own->second.end())
      acquired = covered(fences->second, block, known, sim::Scope::kBlock);
  if (writes.empty() && !acquired) return MissingMapFence{false, std::nullopt};
  for (const MapWrite& write : writes)
    if (comes_after(known, write) && !(acquired && comes_after(*acquired, write)))
      return MissingMapFence{
          !comes_after(released(known, ordering, who, sim::Scope::kSystem, writes), write), write};
  return std::nullopt;
}

void TensorMapFences::end_block(const sim::Block& block, bool keeps_releases) {
  acquisitions_.erase(block_of(warp_id(block.index(), 0)));
  if (!keeps_releases) releases_.clear();
}

diag::Finding describe_missing_fence(const MissingMapFence& missing, const sim::Culprits& user,
                                     uint64_t address, const Narrator& narrator) {
  const Object object = narrator.object_at(sim::Space::kGlobal, address);
  diag::Finding finding = narrator.finding(
      diag::Kind::kRace, missing.write ? diag::Severity::kError : diag::Severity::kWarning,
      fmt::format("no {} fence before a copy uses a tensor map in {}",
                  missing.lacks_release ? "releasing" : "acquiring", object.phrase),
      object.name);
  finding.aspect = "tensor map";
  const auto add_thread = [&](sim::Site site, std::string_view verb, WarpId warp,
                              sim::LaneMask lanes) {
    const uint32_t thread = index_of(warp) * sim::kWarpSize + sim::first_lane(lanes);
    narrator.add_location(
        finding, site,
        fmt::format("{} by {}, {}", verb, narrator.thread(thread), narrator.block(block_of(warp))));
  };
  add_thread(user.site, "used", warp_of(user), user.lanes);
  if (const std::optional<MapWrite>& write = missing.write)
    add_thread(write->stamp.site, "written", write->stamp.warp, write->lanes);
  finding.notes.push_back(fmt::format(
      "the map is at byte {} of {}; copies keep maps in a cache that no write, barrier or other "
      "fence renews",
      address - object.start, object.phrase));
  if (!missing.write)
    finding.notes.emplace_back(
        "the map was written before the launch, and shipped kernels leave the fence out then, so "
        "this is only a warning");
  if (missing.lacks_release)
    finding.help.emplace_back(
        "put `fence.proxy.tensormap::generic.release.gpu` after the write, or write the map with "
        "`tensormap.cp_fenceproxy`");
  finding.help.emplace_back(
      "put `fence.proxy.tensormap::generic.acquire.gpu [map], 128` before the copy, in each block "
      "that uses the map and after each change");
  return finding;
}

}  // namespace smemkit::analysis
