// A thread block: its warps, its shared memory and its barriers.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "check/diag/launch.hpp"
#include "check/sim/shared_memory.hpp"
#include "check/sim/warp.hpp"

namespace smemkit::sim {

inline constexpr uint32_t kBarrierCount = 16;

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

  void start(uint64_t index);
  // Runs until the block ends or should let others run.
  Turn run();
  // Whether it has come back to an earlier state, and global memory has not changed since.
  bool is_repeating() const;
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
  };

  // barriers.cpp
  void arrive_if_complete(Warp& warp);
  void release_if_complete(uint32_t id);
  void check_convergence(uint32_t waiting_warps);
  void check_for_skippers(Position barrier);
  void reduce_predicates(uint32_t waiting_warps);
  std::vector<ThreadGroup> thread_groups() const;
  [[noreturn]] void report_divergence(const std::vector<ThreadGroup>& groups);

  // block.cpp
  void handle_standstill();
  void look_for_repetition();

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

  uint64_t cycles_ = 0;
  uint64_t signals_ = 0;
  bool had_long_turn_ = false;
  bool is_repeating_ = false;
  uint64_t quiet_turns_ = 0;
  uint64_t global_writes_seen_ = 0;
  size_t earlier_state_ = 0;
};

}  // namespace smemkit::sim
