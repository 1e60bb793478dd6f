// Instructions that wait for the lanes of a mask. As on the GPU since Volta, the lanes may come by
// different paths and to different instructions of the same kind, and exited lanes are excused.
#include <algorithm>
#include <utility>

#include "check/sim/breach.hpp"
#include "check/sim/executor.hpp"
#include "check/sim/warp.hpp"

namespace smemkit::sim {
namespace {

bool can_meet(const Instruction& a, const Instruction& b) {
  return &a == &b || (!a.is_aligned && a.run == b.run && a.mode.variant == b.mode.variant &&
                      a.mode.type == b.mode.type && a.operands.size() == b.operands.size());
}

}  // namespace

// Waiting lanes that agree on the operation and the mask.
struct Warp::Meeting {
  Position at;  // of the first
  LaneMask mask;
  LaneMask present;
};

std::vector<Warp::Meeting> Warp::meetings() {
  std::vector<Meeting> found;
  for (const Path& path : paths_) {
    if (path.state != Path::State::kAtWarpSync) continue;
    enter(*path.at.frame);
    const Instruction& instruction = code_[path.at.pc];
    const Row& masks = row(instruction.operands.back());
    for (LaneMask left = path.lanes; left != 0;) {
      const LaneMask mask = masks[first_lane(left)];
      const LaneMask lanes = left & lanes_equal_to(masks, mask);
      left &= ~lanes;
      const auto same = std::ranges::find_if(found, [&](const Meeting& meeting) {
        return meeting.mask == mask && can_meet(code_[meeting.at.pc], instruction) &&
               (!instruction.is_aligned || meeting.at == path.at);
      });
      if (same == found.end()) {
        found.push_back({path.at, mask, lanes});
      } else {
        same->present |= lanes;
      }
    }
  }
  return found;
}

void Warp::hold_meetings() {
  for (const Meeting& meeting : meetings())
    if ((meeting.mask & live_ & ~meeting.present) == 0) hold(meeting);
  waiting_for_lanes_ = std::ranges::count(paths_, Path::State::kAtWarpSync, &Path::state) != 0;
}

void Warp::hold(const Meeting& meeting) {
  if (const LaneMask unnamed = meeting.present & ~meeting.mask)
    executor_->notify(
        &Observer::on_bad_mask,
        BadMask{{*this, executor_->frames().site(meeting.at), unnamed}, meeting.mask, 0, kNoSite});
  bool is_one_place = true;
  for (const Path& path : paths_) {
    if ((path.lanes & meeting.present) == 0) continue;
    is_one_place &= path.at == meeting.at;
    if (const LaneMask missing = path.bypassed_by & meeting.mask & ~live_)
      report_missing(meeting, missing, path.bypass);
  }
  if (is_one_place) {
    enter(*meeting.at.frame);
    execute(code_[meeting.at.pc], meeting.present);
  } else {
    run_across_paths(meeting.present);
  }
  for (size_t i = 0, count = paths_.size(); i < count; ++i) {
    const Path path = paths_[i];
    paths_[i].lanes &= ~meeting.present;
    push({path.at.frame, path.at.pc + 1}, path.lanes & meeting.present);
  }
  std::erase_if(paths_, [](const Path& path) { return path.lanes == 0; });
}

// Gathers each path's operands in the scratch rows, runs the instruction there, and hands back the
// results.
void Warp::run_across_paths(LaneMask lanes) {
  std::vector<Path> paths;
  for (const Path& path : paths_)
    if ((path.lanes & lanes) != 0) paths.push_back({.at = path.at, .lanes = path.lanes & lanes});
  Instruction joint = code_[paths.front().at.pc];
  uint32_t next_row = 0;
  for (Operand& operand : joint.operands) {
    operand.bank = Bank::kRegisters;
    operand.row = std::exchange(next_row, next_row + operand.rows);
  }
  for (const Path& path : paths) {
    enter(*path.at.frame);
    for (size_t i = 0; i < joint.inputs().size(); ++i) {
      const Operand& own = code_[path.at.pc].input(i);
      for (uint32_t word = 0, to = joint.input(i).row; word < own.rows; ++word, ++to) {
        if (own.is_register()) {
          registers_.copy(to, registers_, register_row(own) + word, path.lanes);
        } else {
          registers_.zero(to, path.lanes);
          blend(registers_.values()[to], rows(own)[word], path.lanes);
        }
      }
    }
  }
  Frame scratch = *paths.front().at.frame;
  scratch.first_register = 0;
  enter(scratch);
  execute(joint, lanes);
  for (const Path& path : paths) {
    enter(*path.at.frame);
    for (size_t i = 0; i < joint.output_count; ++i)
      registers_.copy(register_row(code_[path.at.pc].output(i)), registers_, joint.output(i).row,
                      path.lanes);
  }
}

void Warp::report_missing(const Meeting& meeting, LaneMask missing, Site elsewhere) {
  const Culprits who{*this, executor_->frames().site(meeting.at), meeting.present};
  if (code_[meeting.at.pc].is_aligned)
    return report({who, Rule::kWholeWarp, {who.lanes}, elsewhere});
  executor_->notify(&Observer::on_bad_mask, BadMask{who, meeting.mask, missing, elsewhere});
}

// Lanes that do more than leave were live when they failed to come. An instruction without a line
// of its own may be one that the compiler hoisted out of an early return.
void Warp::note_bypass(const Instruction& instruction, LaneMask lanes) {
  if (!instruction.has_own_line) return;
  for (Path& path : paths_) {
    if (path.state != Path::State::kAtWarpSync || (lanes & ~path.bypassed_by) == 0) continue;
    if (!executor_->frames().follows({frame_, instruction.site}, path.at)) continue;
    path.bypassed_by |= lanes;
    path.bypass = site(instruction);
  }
}

bool Warp::abandon_warp_sync() {
  if (!waiting_for_lanes_) return false;
  const Meeting meeting = std::ranges::min(
      meetings(), [](const Meeting& a, const Meeting& b) { return precedes(a.at, b.at); });
  const LaneMask missing = meeting.mask & live_ & ~meeting.present;
  const auto elsewhere = std::ranges::find_if(
      paths_, [&](const Path& path) { return has_lane(path.lanes, first_lane(missing)); });
  report_missing(meeting, missing, executor_->frames().site(elsewhere->at));
  hold(meeting);
  hold_meetings();
  can_run_ = true;
  return true;
}

}  // namespace smemkit::sim
