#include "check/analysis/race/locks.hpp"

#include <fmt/core.h>

namespace smemkit::analysis {

std::optional<UnfencedLock> Locks::take(uint64_t address, const LockTaker& taker,
                                        const Ordering& ordering) {
  Takers& takers = takers_.try_emplace(address, Takers{taker, taker}).first->second;
  if (taker.free_value != takers.widest.free_value) return std::nullopt;
  std::optional<UnfencedLock> found;
  for (const LockTaker& other : {takers.narrowest, takers.widest}) {
    if (other.warp == taker.warp && other.lane == taker.lane) continue;
    const UnfencedLock pair =
        other.fence < taker.fence ? UnfencedLock{other, taker} : UnfencedLock{taker, other};
    if (pair.other.fence != sim::Scope::kNone &&
        pair.careless.fence < ordering.distance_to(other.warp))
      found = pair;
  }
  if (taker.fence < takers.narrowest.fence) takers.narrowest = taker;
  if (taker.fence > takers.widest.fence) takers.widest = taker;
  return found;
}

diag::Finding describe_unfenced_lock(const UnfencedLock& lock, sim::Space space, uint64_t address,
                                     const Narrator& narrator) {
  const Object object = narrator.object_at(space, address);
  const bool has_fence = lock.careless.fence != sim::Scope::kNone;
  diag::Finding finding =
      narrator.finding(diag::Kind::kRace, diag::Severity::kError,
                       fmt::format("{} after taking a lock in {}",
                                   has_fence ? "too narrow a fence" : "no fence", object.phrase),
                       object.name);
  finding.aspect = "lock";
  const auto add = [&](const LockTaker& taker, std::string_view verb) {
    narrator.add_location(
        finding, taker.site,
        fmt::format("{} by {}, {}", verb,
                    narrator.thread(index_of(taker.warp) * sim::kWarpSize + taker.lane),
                    narrator.block(block_of(taker.warp))));
  };
  add(lock.careless, "taken");
  add(lock.other, "also taken");
  finding.notes.emplace_back(
      "whenever the first of these threads gets the lock second, its accesses are not ordered "
      "after the other's");
  finding.help.emplace_back("call `__threadfence()` as soon as the lock is taken");
  return finding;
}

}  // namespace smemkit::analysis
