// The part of the race analysis that follows mbarriers, clusters, bulk copies and wgmma.
#pragma once

#include <memory>
#include <vector>

#include "check/analysis/analysis.hpp"
#include "check/analysis/race/block_state.hpp"
#include "check/analysis/race/dropped_reads.hpp"

namespace smemkit::analysis {

class AsyncRaces : public FaultAnalysis {
 public:
  void on_block_start(const sim::Block& block) override;
  void on_block_end(const sim::Block& block) override;
  void on_mbarrier(const sim::MbarrierEvent& event) override;
  void on_cluster_barrier(const sim::Culprits& who, sim::PhaseStep step,
                          const sim::MemoryMode& mode) override;
  void on_proxy_fence(const sim::Culprits& who, sim::Space space) override;
  void on_engine_access(const sim::EngineAccess& access) override;
  void on_engine_commit(const sim::Culprits& who, sim::Engine engine) override;
  void on_engine_wait(const sim::EngineWait& wait) override;

 protected:
  explicit AsyncRaces(const Context& context);

  const Narrator& narrator() const { return narrator_; }
  RacingReads& racing_reads() const { return racing_reads_; }
  BlockState& state_of(const sim::Block& block) { return *blocks_[block.slot()]; }
  // Other blocks and the async proxy are not ordered by a block's barrier.
  bool history_outlasts_barriers() const { return history_outlasts_barriers_; }

  // For an ordinary access to shared memory that an engine has worked on, or that is a peer's.
  [[gnu::noinline]] void check_ordinary_access(const sim::WarpAccess& access, const Stamp& stamp);
  void fence_mbarrier_initializations(const sim::Culprits& who);
  // `cuda::memcpy_async` and CUB choose a bulk copy by themselves, and leave out its proxy fence.
  bool is_chosen_by_toolkit(sim::Site copy) const;

 private:
  void note_hazard(const Hazard& hazard);
  Deed deed_of(Party::Role role, const sim::Culprits& who, uint32_t offset);
  void note_visit(const Deed& deed, const sim::Block& owner);
  AsyncState::Mbarrier& use_mbarrier(const sim::Culprits& who, const sim::Block& owner,
                                     uint32_t offset);
  Milestone end_of_phase(AsyncState::Mbarrier& mbarrier, const sim::Block& owner);
  Milestone end_of(const sim::EngineAccess& access);
  void release_by_remote_store(const sim::EngineAccess& access);
  void wait_for_bulk_stores(const sim::EngineWait& wait);
  void track_copies(const sim::MbarrierEvent& event, Milestone end);
  Clock fenced_for(const Clock& known, Reach reach, const sim::Block& block);
  void check_ordinary_history(const sim::EngineAccess& access, const Party& party,
                              const Clock& known);

  const Narrator& narrator_;
  RacingReads& racing_reads_;
  bool history_outlasts_barriers_;
  std::vector<std::unique_ptr<BlockState>> blocks_;  // by slot
};

}  // namespace smemkit::analysis
