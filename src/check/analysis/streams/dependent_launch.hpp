// Follows each warp past its kernel's `griddepcontrol` instructions, and notes the kernel's fences.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "check/analysis/analysis.hpp"
#include "check/analysis/streams/work.hpp"
#include "check/sim/block.hpp"

namespace smemkit::analysis::streams {

class DependentLaunchWatch : public Analysis {
 public:
  void on_block_start(const sim::Block& block) final {
    if (blocks_.size() <= block.slot()) blocks_.resize(block.slot() + 1);
    blocks_[block.slot()] = {};
  }

  void on_wait_for_prerequisites(const sim::Culprits& who) final {
    Progress& block = progress_of(who.warp.block());
    block.waited_warps |= 1U << who.warp.index();
    signals_.waits_before_trigger |= !block.has_triggered;
    is_used_ = true;
  }

  void on_launch_dependents(const sim::Culprits& who) final {
    Progress& block = progress_of(who.warp.block());
    signals_.fences_before_trigger |= block.has_fenced && !block.has_triggered;
    block.has_triggered = is_used_ = true;
  }

  void on_fence(const sim::Culprits& who, const sim::MemoryMode& mode) final {
    if (mode.scope < sim::Scope::kDevice || !mode.releases) return;
    progress_of(who.warp.block()).has_fenced = true;
    note_release(mode.scope);
  }

  // One warp may wait for all, and then release them through a barrier of any kind.
  void on_barrier_release(const sim::BarrierRelease& release) final {
    Progress& block = progress_of(release.block);
    if (block.waited_warps != 0) block.waited_warps |= release.waiting_warps;
  }
  void on_mbarrier(const sim::MbarrierEvent& event) final { pass(event.who.warp, event.step); }
  void on_cluster_barrier(const sim::Culprits& who, sim::PhaseStep step,
                          const sim::MemoryMode&) final {
    pass(who.warp, step);
  }

 protected:
  struct Stage {
    bool has_waited = false;
    bool has_triggered = false;

    bool operator==(const Stage&) const = default;
  };

  Stage stage_of(const sim::Warp& warp) {
    if (!is_used_) return {};
    const Progress& block = progress_of(warp.block());
    return {(block.waited_warps >> warp.index() & 1) != 0, block.has_triggered};
  }

  const Signals& signals() const { return signals_; }
  void note_release(sim::Scope scope) {
    signals_.widest_release = std::max(signals_.widest_release, scope);
  }
  void absorb_signals(const DependentLaunchWatch& other) {
    note_release(other.signals_.widest_release);
    signals_.waits_before_trigger |= other.signals_.waits_before_trigger;
    signals_.fences_before_trigger |= other.signals_.fences_before_trigger;
  }

 private:
  struct Progress {
    uint32_t waited_warps = 0;  // a bit for each
    bool has_triggered = false;
    bool has_fenced = false;
  };

  Progress& progress_of(const sim::Block& block) { return blocks_[block.slot()]; }

  void pass(const sim::Warp& warp, sim::PhaseStep step) {
    if (!is_used_ || step != sim::PhaseStep::kPass) return;
    const auto has_waited = [&](const sim::Block* block) {
      return progress_of(*block).waited_warps != 0;
    };
    if (has_waited(&warp.block()) || std::ranges::any_of(warp.block().cluster(), has_waited))
      progress_of(warp.block()).waited_warps |= 1U << warp.index();
  }

  std::vector<Progress> blocks_;  // by slot
  Signals signals_;
  bool is_used_ = false;
};

}  // namespace smemkit::analysis::streams
