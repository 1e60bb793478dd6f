#include "check/analysis/race/excuses.hpp"

#include <algorithm>
#include <cstring>

#include "check/diag/system_headers.hpp"

namespace smemkit::analysis {
namespace {

// Memory still holds the earlier value, unless that comes from another lane of this very store.
bool values_agree(const sim::WarpAccess& access, const Stamp& stamp, const Conflict& conflict) {
  const Stamp& earlier = conflict.earlier;
  if (stamp.kind != sim::AccessKind::kStore || earlier.kind != sim::AccessKind::kStore)
    return false;
  const uint32_t start = access.offsets[conflict.lane];
  const bool is_same_store = earlier.warp == stamp.warp && earlier.site == stamp.site &&
                             sim::has_lane(access.lanes, conflict.earlier_lane) &&
                             conflict.earlier_lane != conflict.lane &&
                             access.offsets[conflict.earlier_lane] == start;
  for (uint32_t offset = conflict.offset; offset < conflict.offset + conflict.bytes; ++offset) {
    const std::byte before = is_same_store
                                 ? access.stored_byte(conflict.earlier_lane, offset - start)
                                 : access.memory[offset];
    if (before != access.stored_byte(conflict.lane, offset - start)) return false;
  }
  return true;
}

// CUDA's programming guide starts its compare-and-swap loops with a plain read. The swap fails if
// that value is stale, so the race is harmless.
bool seeds_swap(const Stamp& read, const Stamp& swap, const sim::Program& program) {
  constexpr uint32_t kMaxInstructionsBetween = 200;
  if (read.writes() || swap.manner != Manner::kSwap || read.width_log != swap.width_log ||
      swap.site < read.site || swap.site > read.site + kMaxInstructionsBetween)
    return false;
  return std::none_of(&program.code[read.site], &program.code[swap.site],
                      [](const sim::Instruction& between) {
                        return between.flow == sim::Flow::kBarrier ||
                               (between.memory.kind == sim::AccessKind::kStore &&
                                between.memory.space != sim::Space::kLocal);
                      });
}

}  // namespace

Race::Excuse excuse_for(const sim::WarpAccess& access, const Stamp& stamp,
                        const Conflict& conflict) {
  const sim::Program& program = access.warp->executor().program();
  if (stamp.manner == Manner::kDropped || conflict.earlier.manner == Manner::kDropped)
    return Race::Excuse::kReadIsDropped;
  if (conflict.cause == Conflict::Cause::kReadOnlyLoad) return Race::Excuse::kNone;
  if (values_agree(access, stamp, conflict)) return Race::Excuse::kValuesAgree;
  if (seeds_swap(stamp, conflict.earlier, program) || seeds_swap(conflict.earlier, stamp, program))
    return Race::Excuse::kSeedsSwap;
  return Race::Excuse::kNone;
}

Race::Excuse excuse_for(const sim::BulkRange& range, const Conflict& conflict) {
  if (conflict.earlier.manner == Manner::kDropped) return Race::Excuse::kReadIsDropped;
  if (!range.writes || conflict.earlier.kind != sim::AccessKind::kStore) return Race::Excuse::kNone;
  const uint32_t start = conflict.offset - range.offset % sim::kSectorBytes;
  const bool agree = std::memcmp(range.allocation.data + range.offset + start, range.stored + start,
                                 conflict.bytes) == 0;
  return agree ? Race::Excuse::kValuesAgree : Race::Excuse::kNone;
}

bool Exemptions::is_by_groups(sim::Site site) {
  const auto [known, is_new] = is_by_groups_.try_emplace(site);
  if (is_new) {
    const std::string file = program_.lines->line(program_.code[site].location).file;
    known->second = diag::is_system_header(file) &&
                    file.find("/cooperative_groups") != std::string::npos &&
                    !file.ends_with("async.h");
  }
  return known->second;
}

// Cooperative groups clear their scratch from every thread, and pass an acquire on by a shuffle.
// The user cannot help either. Before sm_80 the scratch is a variable of the user's.
bool Exemptions::is_in_group_scratch(const Race& race) {
  return race.space == sim::Space::kShared &&
         (race.address < program_.reserved_shared_bytes ||
          (is_by_groups(race.later.site) && is_by_groups(race.conflict.earlier.site)));
}

bool Exemptions::covers(const Race& race) {
  const bool raises_flag_again = race.excuse == Race::Excuse::kValuesAgree &&
                                 race.later.is_volatile() && race.conflict.earlier.is_atomic();
  return raises_flag_again || is_in_group_scratch(race);
}

}  // namespace smemkit::analysis
