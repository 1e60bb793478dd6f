// All threads that wait at a `__syncthreads` must wait at the same one, by the same calls and in
// the same round of each loop. A GPU only counts warps, so where each warp is uniform it goes on,
// and so does the launch here.
#include <algorithm>
#include <map>

#include "check/sim/block.hpp"
#include "check/sim/executor.hpp"

namespace smemkit::sim {
namespace {

// Lanes that wait at an aligned barrier, after the same number of rounds of the loops around it.
struct Standing {
  const Warp* warp;
  LaneMask lanes;
  Position at;
  uint32_t rounds;
};

Row rounds_at(Warp& warp, Position at) {
  Row rounds{};
  for (; at.frame != nullptr; at = {at.frame->caller, at.frame->call}) {
    warp.enter(*at.frame);
    for (const Operand& counter : warp.executor().program().code[at.pc].round_counters())
      for (uint32_t i = 0; i < kOctetsPerRow; ++i)
        octets(rounds)[i] += octets(warp.row(counter))[i];
  }
  return rounds;
}

// A barrier with a thread count is for warps that are at different places.
void add_standings(Warp& warp, std::vector<Standing>& standings) {
  for (const Path& path : warp.paths()) {
    const Instruction& barrier = warp.executor().program().code[path.at.pc];
    if (path.state != Path::State::kAtBarrier || !barrier.is_aligned) continue;
    warp.enter(*path.at.frame);
    if (warp.row(barrier.input(1))[first_lane(path.lanes)] != 0) continue;
    const Row rounds = rounds_at(warp, path.at);
    for (LaneMask left = path.lanes; left != 0; left &= ~standings.back().lanes) {
      const uint32_t own = rounds[first_lane(left)];
      standings.push_back({&warp, left & lanes_equal_to(rounds, own), path.at, own});
    }
  }
}

std::vector<ThreadGroup> groups_by_round(const std::vector<Standing>& standings, Site site) {
  std::map<uint32_t, ThreadGroup> by_round;
  for (const Standing& standing : standings) {
    const ThreadGroup fresh{ThreadGroup::State::kAtBarrier, site,
                            standing.warp->thread(first_lane(standing.lanes)), 0};
    by_round.try_emplace(standing.rounds, fresh).first->second.threads +=
        count_lanes(standing.lanes);
  }
  std::vector<ThreadGroup> groups;
  for (const auto& [rounds, group] : by_round)
    groups.emplace_back(group).rounds_ahead = rounds - by_round.begin()->first;
  return groups;
}

void describe_wait(const Awaited& awaited, const PolledBarriers& polled, ThreadGroup& group) {
  using enum Awaited::Kind;
  using State = ThreadGroup::State;
  group.state = awaited.kind == kMbarrier         ? State::kAtMbarrier
                : awaited.kind == kClusterBarrier ? State::kAtClusterBarrier
                : awaited.kind == kWarpgroup      ? State::kAtWarpgroupWait
                                                  : State::kAtRegisterPool;
  group.site = awaited.site;
  if (awaited.kind == kRegisters) {
    group.expected = awaited.offset;
    group.arrived = polled.spare_registers;
  } else {
    group.barrier = awaited.offset;
  }
}

}  // namespace

void Block::check_convergence(uint32_t waiting_warps, bool is_stuck) {
  thread_local std::vector<Standing> standings;  // Allocating would slow every barrier.
  standings.clear();
  for (const uint32_t index : Each(waiting_warps)) add_standings(warps_[index], standings);
  // Only inline PTX names another barrier than 0, and does so for warps with different roles.
  const bool is_named =
      !is_stuck && warps_[std::countr_zero(waiting_warps)].paths().front().barrier != 0;
  const auto differ = [&](const Standing& a, const Standing& b) {
    return a.at != b.at ? !is_named || a.warp == b.warp : a.rounds != b.rounds;
  };
  if (std::ranges::adjacent_find(standings, differ) == standings.end()) return;
  const auto split_warp = [&](const Standing& a, const Standing& b) {
    return a.warp == b.warp && differ(a, b);
  };
  const bool ends_launch =
      is_stuck || std::ranges::adjacent_find(standings, split_warp) != standings.end();
  const Position first = standings.front().at;
  const auto other =
      std::ranges::find_if(standings, [&](const Standing& each) { return each.at != first; });
  if (other != standings.end()) return report_places(first, other->at, ends_launch);
  report_divergence(groups_by_round(standings, executor_.frames().site(first)), ends_launch);
}

// Even at a barrier with a thread count, a warp's lanes must be at one place.
void Block::check_warp_convergence(Warp& warp) {
  const Position first = warp.paths().front().at;
  for (const Path& path : warp.paths())
    if (path.at != first && executor_.program().code[path.at.pc].is_aligned)
      report_places(first, path.at, true);
}

// One barrier that is reached by different calls is told as those calls.
void Block::report_places(Position one, Position other, bool ends_launch) {
  const bool is_one_line = executor_.frames().site(one) == executor_.frames().site(other);
  if (is_one_line) lift_to_common_frame(one, other);
  report_divergence(thread_groups(is_one_line ? one.frame : nullptr), ends_launch);
}

// A thread that exits counts as arrived, unless it went past the barrier and used shared memory.
void Block::check_for_skippers(Position barrier) {
  Frames& frames = executor_.frames();
  // In a loop, a thread that passed this barrier or a later one has not skipped it, but left.
  const bool is_next_round = previous_barrier_.frame && !precedes(previous_barrier_, barrier);
  previous_barrier_ = barrier;
  ThreadGroup skippers{ThreadGroup::State::kSkippedBarrier, kNoSite, 0, 0};
  bool splits_warp = false;
  for (Warp& warp : warps_) {
    LastUse& last_use = warp.last_shared_use();
    for (const uint32_t lane : Each(last_use.lanes() & ~warp.live_lanes())) {
      const Position use = last_use.of(lane);
      if (!frames.follows(use, barrier) || (is_next_round && frames.share_loop(use, barrier)))
        continue;
      splits_warp |= warp.live_lanes() != 0;
      if (skippers.threads++ != 0) continue;
      skippers.site = frames.site(use);
      skippers.first_thread = warp.thread(lane);
    }
    last_use.clear();
  }
  if (skippers.threads == 0) return;
  std::vector<ThreadGroup> groups = thread_groups();
  groups.push_back(skippers);
  report_divergence(groups, splits_warp);
}

std::vector<ThreadGroup> Block::thread_groups(const Frame* seen_from) const {
  std::vector<ThreadGroup> groups;
  for (const Warp& warp : warps_) {
    for (const Path& path : warp.paths()) {
      Position at = path.at;
      if (Position viewer{seen_from}; seen_from != nullptr) lift_to_common_frame(at, viewer);
      ThreadGroup group{ThreadGroup::State::kLooping, executor_.frames().site(at),
                        warp.thread(first_lane(path.lanes)), count_lanes(path.lanes)};
      if (path.state == Path::State::kAtWarpSync) group.state = ThreadGroup::State::kAtWarpSync;
      if (path.state == Path::State::kYielded && warp.awaited().is_barrier())
        describe_wait(warp.awaited(), polled_, group);
      if (path.state == Path::State::kAtBarrier) {
        group.state = ThreadGroup::State::kAtBarrier;
        group.barrier = path.barrier;
        group.arrived = barriers_[path.barrier].arrived * kWarpSize;
        group.expected = barriers_[path.barrier].expected * kWarpSize;
      }
      const auto same = std::ranges::find_if(groups, [&](const ThreadGroup& other) {
        return other.site == group.site && other.barrier == group.barrier;
      });
      if (same == groups.end()) {
        groups.push_back(group);
      } else {
        same->threads += group.threads;
        same->first_thread = std::min(same->first_thread, group.first_thread);
      }
    }
  }
  return groups;
}

void Block::report_divergence(const std::vector<ThreadGroup>& groups, bool ends_launch) {
  executor_.notify(&Observer::on_barrier_divergence, *this, std::span(groups), ends_launch);
  if (ends_launch) throw Stop{Stop::Reason::kHang};
}

}  // namespace smemkit::sim
