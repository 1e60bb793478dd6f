// The interpreter's loop. A warp always runs the path that is earliest in the code; the decoder has
// ordered the code so that this brings divergent lanes together where their ways join.
#include "check/sim/warp.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "check/sim/block.hpp"
#include "check/sim/breach.hpp"
#include "check/sim/executor.hpp"
#include "check/sim/vectorized.hpp"

namespace smemkit::sim {
namespace {

constexpr uint32_t kIterationsPerCheckpoint = 1 << 10;
constexpr uint32_t kIterationsPerTurn = 1 << 17;
constexpr uint32_t kIdleIterationsPerTurn = 2;
constexpr uint32_t kMaxCallDepth = 4096;

// A last parameter of no size takes any arguments, and a caller may ignore the result.
bool fits(const Call& call, const Function& function) {
  const auto agree = [](const Slot& given, const Slot& taken) { return given.size == taken.size; };
  return (std::ranges::count(function.parameters, 0U, &Slot::size) != 0 ||
          std::ranges::equal(call.arguments, function.parameters, agree)) &&
         (call.results.empty() || std::ranges::equal(call.results, function.results, agree));
}

}  // namespace

Warp::Warp(Block& block, Executor& executor, uint32_t index)
    : code_(executor.program().code.data()),
      block_(&block),
      executor_(&executor),
      index_(index),
      existing_(low_bits(std::min(kWarpSize, executor.launch().threads() - index * kWarpSize))) {
  // Handlers get writable rows, but the decoder never makes a constant an output.
  banks_[static_cast<size_t>(Bank::kConstants)] =
      const_cast<Row*>(executor.program().constants.data());
}

void Warp::start() {
  registers_.define_all();
  locals_.define_all();
  dynamic_arrays_.clear();
  last_shared_use_.clear();
  live_ = existing_;
  can_run_ = true;
  waiting_for_lanes_ = false;
  iterations_ = idle_iterations_ = 0;
  poll_signature_ = previous_poll_signature_ = 0;
  awaited_ = {};
  const Frame& root = executor_->frames().root();
  open_frame(root, kAllLanes);
  paths_.assign(1, {.at = {&root, root.function->entry}, .lanes = live_});
}

void Warp::enter(const Frame& frame) {
  frame_ = &frame;
  banks_[static_cast<size_t>(Bank::kRegisters)] = registers_.values() + frame.first_register;
}

void Warp::open_frame(const Frame& frame, LaneMask lanes) {
  registers_.grow(frame.register_end());
  for (const uint32_t row : frame.function->rows_read_first)
    registers_.clear(frame.first_register + row, lanes);
  locals_.grow(frame.local_end() / 4);
  for (uint32_t row = frame.first_local_byte / 4; row < frame.local_end() / 4; ++row)
    locals_.clear(row, lanes);
}

Slot Warp::local_array(uint32_t tag, uint32_t lane) const {
  if (tag <= kMaxLocalTag) return frame_->local_array(tag);
  const size_t index = tag - kMaxLocalTag - 1;
  const bool exists = !dynamic_arrays_.empty() && index < dynamic_arrays_[lane].size();
  return exists ? dynamic_arrays_[lane][index].slot : Slot{};
}

void Warp::push(Position at, LaneMask lanes, Path::State state) {
  if (lanes != 0) paths_.push_back({.at = at, .lanes = lanes, .state = state});
}

// Removes the earliest ready path, joined with any at the same place. It may run up to `stop`
// before it would overtake another.
bool Warp::take_next_path(Path& path, Site& stop) {
  stop = kNoSite;
  if (paths_.size() == 1 && paths_.back().state == Path::State::kReady) {
    path = paths_.back();
    paths_.clear();
    return true;
  }
  const Path* earliest = nullptr;
  for (const Path& other : paths_)
    if (other.state == Path::State::kReady && (!earliest || precedes(other.at, earliest->at)))
      earliest = &other;
  if (earliest == nullptr) return false;
  path = {.at = earliest->at};
  std::erase_if(paths_, [&](const Path& other) {
    if (other.state != Path::State::kReady) return false;
    if (other.at == path.at) {
      path.lanes |= other.lanes;
      return true;
    }
    Position mine = path.at, theirs = other.at;
    lift_to_common_frame(mine, theirs);
    if (mine.frame == path.at.frame) stop = std::min(stop, std::max(theirs.pc, mine.pc + 1));
    return false;
  });
  return true;
}

void Warp::run() {
  static const auto interpret_vectorized = vectorized<&Warp::interpret>();
  for (Path& path : paths_)
    if (path.state == Path::State::kYielded) path.state = Path::State::kReady;
  Path path;
  for (Site stop = kNoSite; take_next_path(path, stop);) interpret_vectorized(*this, path, stop);
  can_run_ = std::ranges::count(paths_, Path::State::kYielded, &Path::state) != 0;
}

void Warp::interpret(Warp& warp, Path path, Site stop) {
  warp.enter(*path.at.frame);
  const Instruction* const code = warp.code_;
  uint64_t steps = 0;
  const auto settle = [&](Site pc) {
    warp.block_->count_instructions(std::exchange(steps, 0), count_lanes(path.lanes));
    path.at.pc = pc;
  };
  const bool announces_steps = warp.executor_->announces_steps();
  Site pc = path.at.pc;
  while (pc < stop) {
    const Instruction& instruction = code[pc];
    steps += instruction.is_counted;
    LaneMask lanes = path.lanes;
    if (announces_steps) [[unlikely]]
      warp.executor_->notify(&Observer::on_step, warp, instruction, lanes);
    if (instruction.is_guarded) {
      warp.require_defined(instruction, instruction.guard, lanes, UndefinedUse::Use::kBranch);
      const LaneMask holds = true_lanes(warp.row(instruction.guard));
      lanes &= instruction.guard_is_negated ? ~holds : holds;
      if (lanes == 0) {
        ++pc;
        continue;
      }
    }
    if (instruction.flow == Flow::kNext) [[likely]] {
      warp.execute(instruction, lanes);
      ++pc;
      continue;
    }
    if (instruction.flow == Flow::kBranch && lanes == path.lanes) {
      if (instruction.target <= pc) {
        settle(pc);
        if (warp.should_yield(instruction))
          return warp.push({path.at.frame, instruction.target}, lanes, Path::State::kYielded);
      }
      pc = instruction.target;
    } else if (instruction.flow == Flow::kCollective && lanes == warp.live_ &&
               (lanes & ~lanes_equal_to(warp.row(instruction.operands.back()), kAllLanes)) == 0) {
      warp.execute(instruction, lanes);
      ++pc;
    } else {
      settle(pc);
      return warp.transfer(path, lanes);
    }
  }
  settle(pc);
  warp.push(path.at, path.lanes);
}

// The `taken` lanes of a path execute an instruction that changes where they are.
[[gnu::noinline]] void Warp::transfer(Path path, LaneMask taken) {
  const Position at = path.at;
  const Instruction& instruction = code_[at.pc];
  push({at.frame, at.pc + 1}, path.lanes & ~taken);
  switch (instruction.flow) {
    case Flow::kBranch: {
      const bool yields = instruction.target <= at.pc && should_yield(instruction);
      return push({at.frame, instruction.target}, taken,
                  yields ? Path::State::kYielded : Path::State::kReady);
    }
    case Flow::kCall:
      return call(at, taken);
    case Flow::kReturn:
      if (at.frame->caller != nullptr) return return_from(*at.frame, taken);
      [[fallthrough]];
    case Flow::kExit:
      live_ &= ~taken;
      if (waiting_for_lanes_) hold_meetings();
      return;
    case Flow::kBarrier:
      push(at, taken, Path::State::kAtBarrier);
      paths_.back().barrier = row(instruction.input(0))[first_lane(taken)] % kBarrierCount;
      return;
    case Flow::kCollective:
      push(at, taken, Path::State::kAtWarpSync);
      return hold_meetings();
    default:
      throw Stop{Stop::Reason::kUnsupported, site(instruction),
                 executor_->program().spellings[instruction.target]};
  }
}

// Called at the end of a loop's iteration. A loop that keeps polling the same addresses while
// nobody writes must be waiting for other lanes, warps or blocks; any loop may be.
[[gnu::noinline]] bool Warp::should_yield(const Instruction& branch) {
  if (++iterations_ % kIterationsPerCheckpoint == 0) {
    executor_->checkpoint(site(branch));
    if (iterations_ % kIterationsPerTurn == 0) {
      block_->note_long_turn();
      return true;
    }
  }
  if (poll_signature_ == 0) return false;
  const uint64_t signature = std::exchange(poll_signature_, 0) + (block_->signals() << 40);
  const bool is_idle = std::exchange(previous_poll_signature_, signature) == signature;
  idle_iterations_ = is_idle ? idle_iterations_ + 1 : 0;
  return idle_iterations_ >= kIdleIterationsPerTurn;
}

void Warp::copy_slots(const Frame& to, std::span<const Slot> to_slots, const Frame& from,
                      std::span<const Slot> from_slots, LaneMask lanes) {
  for (size_t i = 0; i < std::min(to_slots.size(), from_slots.size()); ++i) {
    const uint32_t bytes = std::min(to_slots[i].size, from_slots[i].size);
    for (uint32_t byte = 0; byte < bytes; byte += 4)
      locals_.copy((to.first_local_byte + to_slots[i].offset + byte) / 4, locals_,
                   (from.first_local_byte + from_slots[i].offset + byte) / 4, lanes);
  }
}

// A GPU makes room for any chain of calls without recursion. The launch goes on after an overflow.
void Warp::check_stack(const Frame& frame, const Culprits& callers) const {
  const auto overflows = [limit = executor_->launch().stack_limit_bytes](const Frame& open) {
    return open.is_recursive && open.stack_bytes > limit;
  };
  if (overflows(frame) && !overflows(*frame.caller))
    executor_->notify(&Observer::on_stack_overflow,
                      StackOverflow{callers, frame.depth, frame.stack_bytes});
  if (frame.local_end() > kMaxLocalBytes)
    throw Stop{Stop::Reason::kLimit, callers.site,
               fmt::format("a thread has over {} bytes of local memory", kMaxLocalBytes)};
}

void Warp::call(Position at, LaneMask lanes) {
  const Program& program = executor_->program();
  const Instruction& instruction = code_[at.pc];
  const Operand& target = instruction.input(0);
  require_defined(instruction, target, lanes, UndefinedUse::Use::kAddress);
  if (at.frame->depth == kMaxCallDepth)
    throw Stop{Stop::Reason::kLimit, site(instruction),
               fmt::format("calls are nested more than {} deep", kMaxCallDepth)};
  if (++iterations_ % kIterationsPerCheckpoint == 0) executor_->checkpoint(site(instruction));
  while (lanes != 0) {
    enter(*at.frame);
    const uint64_t address = value(target, first_lane(lanes));
    const LaneMask callers = lanes & lanes_equal_to(rows(target)[0], address) &
                             lanes_equal_to(rows(target)[1], address >> 32);
    lanes &= ~callers;
    const auto found = program.functions_by_address.find(address);
    if (found == program.functions_by_address.end()) {
      executor_->notify(&Observer::on_trap, culprits(instruction, callers), std::string_view());
      throw Stop{Stop::Reason::kTrap};
    }
    const Function& function = program.functions[found->second];
    if (!fits(program.calls[instruction.target], function))
      report({culprits(instruction, callers), Rule::kCallPrototype});
    const Frame& frame = executor_->frames().callee(at, function);
    check_stack(frame, culprits(instruction, callers));
    open_frame(frame, callers);
    copy_slots(frame, function.parameters, *at.frame, program.calls[instruction.target].arguments,
               callers);
    push({&frame, function.entry}, callers);
  }
}

void Warp::return_from(const Frame& frame, LaneMask lanes) {
  const Call& call = executor_->program().calls[code_[frame.call].target];
  copy_slots(*frame.caller, call.results, frame, frame.function->results, lanes);
  for (const uint32_t lane : Each(dynamic_arrays_.empty() ? 0 : lanes))
    std::erase_if(dynamic_arrays_[lane],
                  [&](const DynamicArray& array) { return array.depth == frame.depth; });
  push({frame.caller, frame.call + 1}, lanes);
}

void Warp::leave_barrier() {
  for (Path& path : paths_) {
    path.state = Path::State::kReady;
    ++path.at.pc;
  }
  can_run_ = true;
}

}  // namespace smemkit::sim
