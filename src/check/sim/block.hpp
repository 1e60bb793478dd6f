// A thread block: its warps, its shared memory and its barriers.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "check/diag/launch.hpp"
#include "check/sim/shared_memory.hpp"
#include "check/sim/warp.hpp"
#include "check/sim/warpgroup_state.hpp"

namespace smemkit::sim {

inline constexpr uint32_t kBarrierCount = 16;
inline constexpr uint32_t kMaxWarps = 32;
inline constexpr uint32_t kWarpgroupWarps = 4;

struct Mbarrier {
  int32_t expected = 0;  // arrivals in each phase
  int32_t pending = 0;
  int64_t pending_bytes = 0;  // negative while copies are ahead of their announcement
  uint32_t phase = 0;
  bool is_valid = true;
  bool is_previous_phase_awaited = true;
  Site changed_at = kNoSite;  // where it was initialised or invalidated
};

// The state of the barriers that threads poll.
struct PolledBarriers {
  std::map<uint32_t, Mbarrier> mbarriers;                // by offset
  std::array<LaneMask, kMaxWarps> at_cluster_barrier{};  // arrived in its current phase
  std::array<LaneMask, kMaxWarps> owes_cluster_wait{};   // arrived, in whichever phase
  std::array<uint32_t, kMaxWarps> wgmma_groups{};        // committed
  uint32_t spare_registers = 0;                          // per lane, given up by `setmaxnreg`
};

class Block {
 public:
  enum class Turn : uint8_t {
    kFinished,
    kRanLong,
    kWaited,  // it polls memory that nobody has changed
  };

  // An executor numbers its Block objects, and reuses each for many of the grid's blocks.
  Block(Executor& executor, uint32_t slot);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  uint32_t slot() const { return slot_; }
  uint64_t index() const { return index_; }
  const diag::Dim3& coordinates() const { return coordinates_; }
  const std::vector<Warp>& warps() const { return warps_; }
  SharedMemory& shared() { return shared_; }
  PolledBarriers& polled() { return polled_; }
  const PolledBarriers& polled() const { return polled_; }
  WarpgroupMember& warpgroup_member(uint32_t warp) {
    warpgroup_members_.resize(warps_.size());
    return warpgroup_members_[warp];
  }
  bool has_finished() const { return live_warps_ == 0; }

  // The blocks of its cluster, by rank. They keep their memory until all have finished.
  std::span<Block* const> cluster() const { return cluster_; }
  uint32_t rank() const { return rank_; }
  // The block that a shared address points into; `address` becomes its offset there.
  Block& resolve(uint32_t& address);

  void start(uint64_t index, std::span<Block* const> cluster, uint32_t rank);
  // Runs until the block ends or should let others run.
  Turn run();
  // Whether it has come back to an earlier state, and global memory has not changed since.
  bool is_repeating() const;
  // Whether it has long done nothing but wait at barriers, which only its cluster can open.
  bool is_stalled() const;
  bool polls_global_memory() const;
  [[noreturn]] void report_deadlock();

  void count_instructions(uint64_t warp_instructions, uint32_t lanes) {
    cycles_ += warp_instructions;
    *instructions_ += warp_instructions * lanes;
  }
  // A clock that depends on nothing but what the block has run.
  uint64_t advance_clock(uint64_t cycles) { return cycles_ += cycles; }
  void note_long_turn() { had_long_turn_ = true; }
  // Counts the writes that a polling thread may be waiting for.
  void note_signal() { ++signals_; }
  uint64_t signals() const { return signals_; }

 private:
  struct Barrier {
    uint32_t arrived = 0;   // warps
    uint32_t expected = 0;  // warps; 0 for all that are live
    uint32_t waiting_warps = 0;
    Position first;  // of the arrivals
  };

  // barriers.cpp
  void arrive_if_complete(Warp& warp);
  void release_if_complete(uint32_t id);
  void check_agreement(const Warp& warp, uint32_t expected);
  void reduce_predicates(uint32_t waiting_warps);

  // barrier_divergence.cpp
  void check_convergence(uint32_t waiting_warps, bool is_stuck);
  void check_warp_convergence(Warp& warp);
  void check_for_skippers(Position barrier);
  void report_places(Position one, Position other, bool ends_launch);
  // With `seen_from`, a thread in a function that this frame called is placed at the call.
  std::vector<ThreadGroup> thread_groups(const Frame* seen_from = nullptr) const;
  void report_divergence(const std::vector<ThreadGroup>& groups, bool ends_launch);

  // block.cpp
  void handle_standstill();
  void look_for_repetition();
  bool only_waits_at_barriers() const;

  Executor& executor_;
  uint64_t* instructions_;
  uint32_t slot_;
  uint64_t index_ = 0;
  diag::Dim3 coordinates_{};
  std::vector<Warp> warps_;
  uint32_t live_warps_ = 0;  // a bit for each
  SharedMemory shared_;
  std::array<Barrier, kBarrierCount> barriers_{};
  Position previous_barrier_;
  PolledBarriers polled_;
  std::vector<WarpgroupMember> warpgroup_members_;  // empty until one is needed
  std::vector<Block*> cluster_;
  uint32_t rank_ = 0;

  uint64_t cycles_ = 0;
  uint64_t signals_ = 0;
  bool had_long_turn_ = false;
  bool is_repeating_ = false;
  uint64_t quiet_turns_ = 0;
  uint64_t stalled_turns_ = 0;
  uint64_t signals_seen_ = 0;
  uint64_t global_writes_seen_ = 0;
  size_t earlier_state_ = 0;
};

}  // namespace smemkit::sim
