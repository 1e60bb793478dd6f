// Block barriers. As on the GPU they count warps: a warp arrives once all its live lanes have.
#include <algorithm>

#include "check/sim/block.hpp"
#include "check/sim/executor.hpp"

namespace smemkit::sim {
namespace {

uint32_t thread_count(Warp& warp, const Path& path, const Instruction& barrier) {
  warp.enter(*path.at.frame);
  return warp.row(barrier.input(1))[first_lane(path.lanes)];
}

BarrierKind kind_of(const Instruction& barrier) {
  return static_cast<BarrierKind>(barrier.mode.variant);
}

void describe_wait(const Awaited& awaited, ThreadGroup& group) {
  using State = ThreadGroup::State;
  group.state = awaited.kind == Awaited::Kind::kMbarrier         ? State::kAtMbarrier
                : awaited.kind == Awaited::Kind::kClusterBarrier ? State::kAtClusterBarrier
                                                                 : State::kAtWarpgroupWait;
  group.site = awaited.site;
  group.barrier = awaited.offset;
}

}  // namespace

void Block::arrive_if_complete(Warp& warp) {
  const Path& first = warp.paths().front();
  for (const Path& path : warp.paths())
    if (path.state != Path::State::kAtBarrier || path.barrier != first.barrier) return;
  const uint32_t id = first.barrier;
  const Instruction& instruction = executor_.program().code[first.at.pc];
  Barrier& barrier = barriers_[id];
  barrier.expected = (thread_count(warp, first, instruction) + kWarpSize - 1) / kWarpSize;
  ++barrier.arrived;
  if (barrier.expected != 0) executor_.notify(&Observer::on_barrier_arrival, warp, id);
  if (kind_of(instruction) == BarrierKind::kArrive) {
    warp.leave_barrier();
  } else {
    barrier.waiting_warps |= 1U << warp.index();
  }
  release_if_complete(id);
}

void Block::release_if_complete(uint32_t id) {
  const Barrier barrier = barriers_[id];
  const uint32_t expected = barrier.expected != 0 ? barrier.expected : std::popcount(live_warps_);
  if (barrier.arrived == 0 || barrier.arrived < expected) return;
  barriers_[id] = {};
  const uint32_t waiting = barrier.waiting_warps;
  const bool is_whole_block =
      waiting == (barrier.expected != 0 ? low_bits(warps_.size()) : live_warps_);
  Site site = kNoSite;
  if (waiting != 0) {
    const Position at = warps_[std::countr_zero(waiting)].paths().front().at;
    site = executor_.frames().site(at);
    if (barrier.expected == 0) {
      check_convergence(waiting);
      check_for_skippers(at);
    }
    if (executor_.program().code[at.pc].output_count != 0) reduce_predicates(waiting);
  }
  executor_.notify(&Observer::on_barrier_release,
                   BarrierRelease{*this, site, id, waiting, is_whole_block});
  for (const uint32_t index : Each(waiting)) warps_[index].leave_barrier();
}

// All threads that wait at a `__syncthreads` must wait at the same one, by the same calls.
void Block::check_convergence(uint32_t waiting_warps) {
  Position common;
  for (const uint32_t index : Each(waiting_warps)) {
    for (const Path& path : warps_[index].paths()) {
      const Instruction& instruction = executor_.program().code[path.at.pc];
      if (path.state != Path::State::kAtBarrier || !instruction.is_aligned ||
          thread_count(warps_[index], path, instruction) != 0)
        continue;
      if (common.frame != nullptr && path.at != common) {
        Position own = path.at;
        const bool is_one_line = executor_.frames().site(own) == executor_.frames().site(common);
        if (is_one_line) lift_to_common_frame(own, common);
        report_divergence(thread_groups(is_one_line ? own.frame : nullptr));
      }
      common = path.at;
    }
  }
}

// A thread that exits counts as arrived, unless it went past the barrier and used shared memory.
void Block::check_for_skippers(Position barrier) {
  Frames& frames = executor_.frames();
  // In a loop, a thread that passed this barrier or a later one has not skipped it, but left.
  const bool is_next_round = previous_barrier_.frame && !precedes(previous_barrier_, barrier);
  previous_barrier_ = barrier;
  ThreadGroup skippers{ThreadGroup::State::kSkippedBarrier, kNoSite, 0, 0};
  for (Warp& warp : warps_) {
    LastUse& last_use = warp.last_shared_use();
    for (const uint32_t lane : Each(last_use.lanes() & ~warp.live_lanes())) {
      const Position use = last_use.of(lane);
      if (!frames.follows(use, barrier) || (is_next_round && frames.share_loop(use, barrier)))
        continue;
      if (skippers.threads++ != 0) continue;
      skippers.site = frames.site(use);
      skippers.first_thread = warp.thread(lane);
    }
    last_use.clear();
  }
  if (skippers.threads == 0) return;
  std::vector<ThreadGroup> groups = thread_groups();
  groups.push_back(skippers);
  report_divergence(groups);
}

void Block::reduce_predicates(uint32_t waiting_warps) {
  const auto for_each_path = [&](auto visit) {
    for (const uint32_t index : Each(waiting_warps)) {
      for (const Path& path : warps_[index].paths()) {
        const Instruction& instruction = executor_.program().code[path.at.pc];
        warps_[index].enter(*path.at.frame);
        if (instruction.output_count != 0) visit(warps_[index], instruction, path.lanes);
      }
    }
  };
  uint32_t threads = 0, holding = 0;
  for_each_path([&](Warp& warp, const Instruction& instruction, LaneMask lanes) {
    warp.require_defined(instruction, instruction.input(2), lanes, UndefinedUse::Use::kBranch);
    threads += count_lanes(lanes);
    holding += count_lanes(lanes & true_lanes(warp.row(instruction.input(2))));
  });
  for_each_path([&](Warp& warp, const Instruction& instruction, LaneMask lanes) {
    const BarrierKind kind = kind_of(instruction);
    const bool verdict = kind == BarrierKind::kAll ? holding == threads : holding != 0;
    fill(warp.row(instruction.output()),
         kind == BarrierKind::kCount ? holding
         : verdict                   ? ~0U
                                     : 0,
         lanes);
    warp.define(instruction.output(), lanes);
  });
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
        describe_wait(warp.awaited(), group);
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

void Block::report_divergence(const std::vector<ThreadGroup>& groups) {
  executor_.notify(&Observer::on_barrier_divergence, *this, std::span(groups));
  throw Stop{Stop::Reason::kHang};
}

}  // namespace smemkit::sim
