#include "check/analysis/race/excuses.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "check/analysis/triton_kernels.hpp"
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
// that value is stale, so the read's race with any atomic update is harmless. The loop's own swap
// is the one that raced, or one that names the read's address.
bool seeds_swap(const Stamp& read, const Stamp& update, const sim::Program& program) {
  constexpr size_t kMaxInstructionsBetween = 200;
  if (read.writes() || update.kind != sim::AccessKind::kAtomic) return false;
  const sim::Instruction& load = program.code[read.site];
  const auto names_same_address = [&](const sim::Instruction& swap) {
    return load.memory.kind == sim::AccessKind::kLoad && swap.memory.width == load.memory.width &&
           swap.input(0).bank == load.input(0).bank && swap.input(0).row == load.input(0).row &&
           swap.memory.offset == load.memory.offset;
  };
  const size_t end = std::min(program.code.size(), read.site + kMaxInstructionsBetween + 1);
  for (sim::Site site = read.site; site < end; ++site) {
    const sim::Instruction& step = program.code[site];
    if (site == update.site && update.manner == Manner::kSwap && read.width_log == update.width_log)
      return true;
    if (step.memory.compares && names_same_address(step)) return true;
    if (step.flow == sim::Flow::kBarrier ||
        (step.memory.kind == sim::AccessKind::kStore && step.memory.space != sim::Space::kLocal))
      return false;
  }
  return false;
}

// Triton lets every thread that holds a copy of an element store it to shared memory. After a
// reduction, each has rounded its copy in an order of its own, and any of them will do.
bool stores_replicas(const sim::WarpAccess& access, const Stamp& stamp, const Stamp& earlier,
                     const sim::Program& program) {
  return access.space == sim::Space::kShared && stamp.kind == sim::AccessKind::kStore &&
         !stamp.is_async() && earlier.site == stamp.site && is_triton_kernel(program);
}

// Whether every way from a load to a later site leads through a shuffle, vote or the like of the
// whole warp that takes the loaded value.
bool is_shuffled_between(sim::Site load, sim::Site later, const sim::Program& program) {
  std::set<uint32_t> rows;  // that depend on the load
  const auto depends = [&](const sim::Operand& operand) {
    return operand.is_register() && rows.contains(operand.row);
  };
  sim::Site skipped_until = 0;
  for (sim::Site site = load; site < later; ++site) {
    const sim::Instruction& step = program.code[site];
    if (step.flow == sim::Flow::kBranch && step.target <= later)
      skipped_until = std::max(skipped_until, step.target);
    const bool is_certain = !step.is_guarded && site >= skipped_until;
    const bool passes_on = site == load || std::ranges::any_of(step.inputs(), depends);
    if (step.flow == sim::Flow::kCollective && is_certain && passes_on) {
      const sim::Operand& mask = step.operands.back();
      if (!mask.is_register() && program.constants[mask.row][0] == sim::kAllLanes) return true;
    }
    for (const sim::Operand& output : step.outputs())
      for (uint32_t row = output.row; row < output.row + output.rows; ++row) {
        if (passes_on) rows.insert(row);
        if (!passes_on && is_certain) rows.erase(row);
      }
  }
  return false;
}

}  // namespace

Race::Excuse excuse_for(const sim::WarpAccess& access, const Stamp& stamp,
                        const Conflict& conflict) {
  const sim::Program& program = access.warp->executor().program();
  if (stamp.manner == Manner::kDropped || conflict.earlier.manner == Manner::kDropped)
    return Race::Excuse::kReadIsDropped;
  if (conflict.cause == Conflict::Cause::kReadOnlyLoad) return Race::Excuse::kNone;
  if (values_agree(access, stamp, conflict)) return Race::Excuse::kValuesAgree;
  if (stores_replicas(access, stamp, conflict.earlier, program)) return Race::Excuse::kReplicas;
  if (seeds_swap(stamp, conflict.earlier, program) || seeds_swap(conflict.earlier, stamp, program))
    return Race::Excuse::kSeedsSwap;
  return Race::Excuse::kNone;
}

Race::Excuse excuse_for(const sim::BulkRange& range, const Conflict& conflict) {
  if (conflict.earlier.manner == Manner::kDropped) return Race::Excuse::kReadIsDropped;
  if (range.kind != sim::AccessKind::kStore || conflict.earlier.kind != sim::AccessKind::kStore)
    return Race::Excuse::kNone;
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

// A shuffle orders no memory, but no lane leaves it before all have the values that it takes.
bool Exemptions::follows_shuffled_read(const Race& race) {
  const Stamp& read = race.conflict.earlier;
  if (race.distance() != Race::Distance::kSameWarp || read.writes() ||
      program_.code[read.site].memory.kind != sim::AccessKind::kLoad)
    return false;
  const auto [known, is_new] = is_shuffled_between_.try_emplace({+read.site, +race.later.site});
  if (is_new) known->second = is_shuffled_between(read.site, race.later.site, program_);
  return known->second;
}

bool Exemptions::covers(const Race& race) {
  const bool raises_flag_again = race.excuse == Race::Excuse::kValuesAgree &&
                                 race.later.is_volatile() && race.conflict.earlier.is_atomic();
  return raises_flag_again || is_in_group_scratch(race) || follows_shuffled_read(race);
}

}  // namespace smemkit::analysis
