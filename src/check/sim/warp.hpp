// A warp: its registers, and the paths that its lanes have taken.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "check/sim/frame.hpp"
#include "check/sim/observer.hpp"
#include "check/sim/row_file.hpp"

namespace smemkit::sim {

class Block;
class Executor;

// Lanes that are at the same place.
struct Path {
  enum class State : uint8_t { kReady, kYielded, kAtWarpSync, kAtBarrier };

  Position at;
  LaneMask lanes = 0;
  State state = State::kReady;
  uint32_t barrier = 0;
  // While at a warp sync: the lanes that have gone past it and used memory, and where.
  LaneMask bypassed_by = 0;
  Site bypass = kNoSite;
};

// Where some lanes last used shared memory.
class LastUse {
 public:
  void record(Position position, LaneMask lanes) {
    if ((latest_lanes_ & ~lanes) != 0) spill(latest_lanes_ & ~lanes);
    latest_ = position;
    latest_lanes_ = lanes;
  }
  LaneMask lanes() const { return latest_lanes_ | earlier_lanes_; }
  Position of(uint32_t lane) const {
    return has_lane(latest_lanes_, lane) ? latest_ : earlier_[lane];
  }
  void clear() { latest_lanes_ = earlier_lanes_ = 0; }

 private:
  void spill(LaneMask lanes) {
    for (const uint32_t lane : Each(lanes)) earlier_[lane] = latest_;
    earlier_lanes_ |= lanes;
  }

  Position latest_;
  LaneMask latest_lanes_ = 0;
  LaneMask earlier_lanes_ = 0;
  std::array<Position, kWarpSize> earlier_;
};

// What a warp last looked at, and may be waiting for.
struct Awaited {
  enum class Kind : uint8_t {
    kShared,
    kGlobal,
    kMbarrier,
    kClusterBarrier,
    kWarpgroup,
    kRegisters
  };

  Kind kind = Kind::kShared;
  uint32_t offset = 0;  // of an mbarrier; or how many registers are lacking
  Site site = kNoSite;
  uint64_t address = 0;  // in global memory

  bool is_barrier() const { return kind >= Kind::kMbarrier; }
};

class Warp {
 public:
  Warp(Block& block, Executor& executor, uint32_t index);

  Block& block() const { return *block_; }
  Executor& executor() const { return *executor_; }
  uint32_t index() const { return index_; }
  uint32_t thread(uint32_t lane) const { return index_ * kWarpSize + lane; }
  LaneMask existing_lanes() const { return existing_; }
  LaneMask live_lanes() const { return live_; }

  // For handlers. These refer to the frame of the lanes that are running.
  Row* rows(const Operand& operand) const {
    return banks_[static_cast<size_t>(operand.bank)] + operand.row;
  }
  Row& row(const Operand& operand) const { return *rows(operand); }
  uint64_t value(const Operand& operand, uint32_t lane) const {
    const Row* const words = rows(operand);
    return words[0][lane] | (operand.rows > 1 ? uint64_t{words[1][lane]} << 32 : 0);
  }
  const Frame& frame() const { return *frame_; }
  Site site(const Instruction& instruction) const {
    return instruction.in_user_code || frame_->user_site == kNoSite ? instruction.site
                                                                    : frame_->user_site;
  }
  Culprits culprits(const Instruction& instruction, LaneMask lanes) const {
    return {*this, site(instruction), lanes};
  }
  RowFile& registers() { return registers_; }
  RowFile& locals() { return locals_; }
  std::vector<DynamicArray>& dynamic_arrays(uint32_t lane) {
    dynamic_arrays_.resize(kWarpSize);
    return dynamic_arrays_[lane];
  }
  // The part of a lane's stack that a tag stands for; empty if that array is gone.
  Slot local_array(uint32_t tag, uint32_t lane) const;
  // The index in registers() of a register operand.
  size_t register_row(const Operand& operand) const { return frame_->first_register + operand.row; }

  // Undefined values (undefined_values.cpp).
  LaneMask undefined_lanes(const Operand& operand) const {
    return registers_.has_undefined() ? find_undefined_lanes(operand) : 0;
  }
  // The bits of the first of the operand's rows that has any.
  Undefined undefined(const Operand& operand, uint32_t lane) const;
  // Of an operand of up to 64 bits.
  Partial partial(const Operand& operand, uint32_t lane) const;
  bool has_undefined_operand(const Instruction& instruction) const {
    return registers_.has_undefined() && find_undefined_operand(instruction);
  }
  // The origin of what a lane computes from an undefined input.
  Origin computed(const Origin& input, const Instruction& instruction, uint32_t lane) const {
    return input.read_at(site(instruction), thread(lane)).computed();
  }
  void set_undefined(const Operand& operand, uint32_t lane, const Undefined& undefined);
  void define(const Operand& operand, LaneMask lanes) {
    for (uint32_t i = 0; i < operand.rows; ++i) registers_.define(register_row(operand) + i, lanes);
  }
  // Reports the lanes in which `operand` is undefined, once.
  void require_defined(const Instruction& instruction, const Operand& operand, LaneMask lanes,
                       UndefinedUse::Use use) {
    if ((undefined_lanes(operand) & lanes) != 0) report_undefined(instruction, operand, lanes, use);
  }

  void note_memory_use(const Instruction& instruction, Space space, LaneMask lanes) {
    if (space == Space::kShared) last_shared_use_.record({frame_, instruction.site}, lanes);
    if (waiting_for_lanes_) note_bypass(instruction, lanes);
  }
  // The lanes have read something that another thread may be about to change.
  void note_poll(uint64_t address) {
    poll_signature_ = poll_signature_ * 31 + address + 1;
    awaited_.kind = address >> 32 != 0 ? Awaited::Kind::kGlobal : Awaited::Kind::kShared;
    awaited_.address = address;
  }
  // The lanes have found a barrier closed.
  void note_failed_wait(const Awaited& awaited) {
    note_poll(awaited.offset);
    awaited_ = awaited;
  }
  const Awaited& awaited() const { return awaited_; }

  // For the block.
  void start();
  bool can_run() const { return can_run_; }
  // Runs until every lane has exited, waits or has yielded.
  void run();
  const std::vector<Path>& paths() const { return paths_; }
  void enter(const Frame& frame);
  void leave_barrier();
  // Reports lanes that wait for others in vain, and lets them go on. False if there are none.
  bool abandon_warp_sync();
  LastUse& last_shared_use() { return last_shared_use_; }

 private:
  // warp.cpp
  bool take_next_path(Path& path, Site& stop);
  static void interpret(Warp& warp, Path path, Site stop);
  void transfer(Path path, LaneMask taken);
  void push(Position at, LaneMask lanes, Path::State state = Path::State::kReady);
  bool should_yield(const Instruction& branch);
  void open_frame(const Frame& frame, LaneMask lanes);
  void check_stack(const Frame& frame, const Culprits& callers) const;
  void call(Position at, LaneMask lanes);
  void return_from(const Frame& frame, LaneMask lanes);
  void copy_slots(const Frame& to, std::span<const Slot> to_slots, const Frame& from,
                  std::span<const Slot> from_slots, LaneMask lanes);

  // warp_sync.cpp
  struct Meeting;
  std::vector<Meeting> meetings();
  void hold_meetings();
  void hold(const Meeting& meeting);
  void run_across_paths(LaneMask lanes);
  void report_missing(const Meeting& meeting, LaneMask missing, Site elsewhere);
  void note_bypass(const Instruction& instruction, LaneMask lanes);

  // undefined_values.cpp
  void execute(const Instruction& instruction, LaneMask lanes) {
    if ((registers_.undefined_rows() &
         std::rotl(instruction.register_rows, static_cast<int>(frame_->first_register))) != 0)
      return run_with_undefined(instruction, lanes);
    instruction.run(*this, instruction, lanes);
  }
  void run_with_undefined(const Instruction& instruction, LaneMask lanes);
  Origin origin_of_result(const Instruction& instruction, uint32_t lane, bool is_spoiled) const;
  std::array<Row, 4> moved_bits(const Instruction& instruction, LaneMask lanes);
  bool find_undefined_operand(const Instruction& instruction) const;
  LaneMask find_undefined_lanes(const Operand& operand) const;
  void report_undefined(const Instruction& instruction, const Operand& operand, LaneMask lanes,
                        UndefinedUse::Use use);

  std::array<Row*, 3> banks_{};
  const Frame* frame_ = nullptr;
  const Instruction* code_;
  Block* block_;
  Executor* executor_;
  uint32_t index_;
  LaneMask existing_;
  LaneMask live_ = 0;
  bool can_run_ = false;
  bool waiting_for_lanes_ = false;
  std::vector<Path> paths_;
  RowFile registers_{Origin::Cause::kRegister};
  RowFile locals_{Origin::Cause::kLocalMemory};
  std::vector<std::vector<DynamicArray>> dynamic_arrays_;  // by lane, once there are any
  LastUse last_shared_use_;

  uint32_t iterations_ = 0;
  uint32_t idle_iterations_ = 0;
  uint64_t poll_signature_ = 0;
  uint64_t previous_poll_signature_ = 0;
  Awaited awaited_;
};

inline uint32_t Culprits::first_thread() const { return warp.thread(first_lane(lanes)); }

}  // namespace smemkit::sim
