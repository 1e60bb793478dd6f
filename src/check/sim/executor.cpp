#include "check/sim/executor.hpp"

#include <algorithm>
#include <cfenv>

namespace smemkit::sim {
namespace {

// The program may have changed the host's rounding, or turned on flushing to zero.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    std::fegetenv(&previous_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&previous_); }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;

 private:
  std::fenv_t previous_{};
};

}  // namespace

uint64_t Launch::resident_blocks() const {
  const uint64_t shared_bytes = program->static_shared_bytes + dynamic_shared_bytes;
  const int per_sm = diag::occupancy(*architecture, threads(), shared_bytes).blocks_per_sm;
  return std::max(per_sm, 1) * architecture->sm_count;
}

diag::Dim3 coordinates_in(const diag::Dim3& size, uint64_t index) {
  return {static_cast<uint32_t>(index % size[0]), static_cast<uint32_t>(index / size[0] % size[1]),
          static_cast<uint32_t>(index / size[0] / size[1])};
}

Executor::Executor(const Launch& launch, std::vector<Observer*> observers, Journal* journal,
                   std::function<void()> supervise)
    : launch_(launch),
      observers_(std::move(observers)),
      journal_(journal),
      supervise_(std::move(supervise)),
      shared_layout_(*launch.program, launch.dynamic_shared_bytes),
      frames_(*launch.program),
      shapes_(launch.program->code.size()),
      threads_(launch.warps()) {
  for (Observer* observer : observers_) {
    if (observer->watches(Space::kShared)) shared_observers_.push_back(observer);
    if (observer->watches(Space::kGlobal)) global_observers_.push_back(observer);
  }
  for (uint32_t thread = 0; thread < launch.threads(); ++thread) {
    const diag::Dim3 coordinates = coordinates_in(launch.block, thread);
    for (uint32_t axis = 0; axis < 3; ++axis)
      threads_[thread / kWarpSize][axis][thread % kWarpSize] = coordinates[axis];
  }
}

Block& Executor::start_block(uint64_t index) {
  if (idle_blocks_.empty()) {
    blocks_.push_back(std::make_unique<Block>(*this, blocks_.size()));
    idle_blocks_.push_back(blocks_.back().get());
  }
  Block& block = *idle_blocks_.back();
  idle_blocks_.pop_back();
  block.start(index);
  notify(&Observer::on_block_start, block);
  return block;
}

Block::Turn Executor::take_turn(Block& block) {
  const Block::Turn turn = block.run();
  if (turn == Block::Turn::kFinished) {
    notify(&Observer::on_block_end, block);
    idle_blocks_.push_back(&block);
    ++finished_blocks_;
  }
  supervise_();
  return turn;
}

void Executor::run_block(uint64_t index) {
  const DefaultFloatEnvironment environment;
  Block& block = start_block(index);
  while (take_turn(block) != Block::Turn::kFinished)
    if (block.is_repeating()) block.report_deadlock();
}

void Executor::run_grid() {
  const DefaultFloatEnvironment environment;
  const uint64_t capacity = launch_.resident_blocks();
  std::vector<Block*> resident;
  uint64_t next = 0;
  for (uint64_t newcomers = 1; next < launch_.blocks() || !resident.empty();) {
    bool all_wait = true;
    const auto finishes = [&](Block* block) {
      const Block::Turn turn = take_turn(*block);
      all_wait &= turn == Block::Turn::kWaited;
      return turn == Block::Turn::kFinished;
    };
    std::erase_if(resident, finishes);
    const auto has_room = [&] { return next < launch_.blocks() && resident.size() < capacity; };
    // While the earlier blocks only wait, ever more are started between their turns.
    newcomers = all_wait && !resident.empty() ? std::min(2 * newcomers, capacity) : 1;
    for (uint64_t i = 0; i < newcomers && has_room(); ++i)
      if (Block* block = &start_block(next++); !finishes(block)) resident.push_back(block);
    const bool is_stuck = std::ranges::all_of(resident, &Block::is_repeating);
    if (is_stuck && !resident.empty() && !has_room()) resident.front()->report_deadlock();
  }
}

}  // namespace smemkit::sim
