#include "check/sim/executor.hpp"

#include <algorithm>
#include <cfenv>

namespace smemkit::sim {
namespace {

// A wait with a random back-off never repeats its state.
constexpr uint64_t kRoundsAwaitingSkippedBlocks = 1024;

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
  const int per_sm =
      diag::occupancy(*architecture, threads(), shared_bytes, registers).blocks_per_sm;
  return std::max(per_sm, 1) * architecture->sm_count;
}

uint64_t Launch::clusters_to_run() const {
  const uint64_t clusters = blocks() / cluster_blocks();
  if (sample_blocks == 0) return clusters;
  return std::min(clusters, (sample_blocks + cluster_blocks() - 1) / cluster_blocks());
}

uint64_t Launch::block_index(uint64_t position, uint32_t rank) const {
  if (sample_blocks != 0 && position != 0) {
    __extension__ using Wide = unsigned __int128;
    position = Wide{position} * (blocks() / cluster_blocks() - 1) / (clusters_to_run() - 1);
  }
  if (cluster_blocks() == 1) return position;
  const diag::Dim3 outer = coordinates_in(grid_of_clusters(), position),
                   inner = coordinates_in(cluster, rank);
  uint64_t index = 0;
  for (const size_t axis : {2, 1, 0})
    index = index * grid[axis] + outer[axis] * cluster[axis] + inner[axis];
  return index;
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
      schedule_(launch),
      shared_layout_(*launch.program, launch.dynamic_shared_bytes),
      frames_(*launch.program, launch.stack_limit_bytes),
      shapes_(launch.program->code.size()),
      threads_(launch.warps()) {
  for (Observer* observer : observers_) {
    if (observer->watches(Space::kShared)) shared_observers_.push_back(observer);
    if (observer->watches(Space::kGlobal)) global_observers_.push_back(observer);
    if (observer->watches_constants()) constant_observers_.push_back(observer);
    announces_steps_ |= observer->watches_steps();
  }
  for (uint32_t thread = 0; thread < launch.threads(); ++thread) {
    const diag::Dim3 coordinates = coordinates_in(launch.block, thread);
    for (uint32_t axis = 0; axis < 3; ++axis)
      threads_[thread / kWarpSize][axis][thread % kWarpSize] = coordinates[axis];
  }
}

std::span<Block* const> Executor::start_cluster(uint64_t position) {
  newest_cluster_.resize(launch_.cluster_blocks());
  for (Block*& block : newest_cluster_) {
    if (idle_blocks_.empty()) {
      block = blocks_.emplace_back(std::make_unique<Block>(*this, blocks_.size())).get();
    } else {
      block = idle_blocks_.back();
      idle_blocks_.pop_back();
    }
  }
  for (uint32_t rank = 0; Block* const block : newest_cluster_) {
    block->start(launch_.block_index(schedule_.cluster_at(position), rank), newest_cluster_, rank);
    notify(&Observer::on_block_start, *block);
    ++rank;
  }
  schedule_.shuffle(std::span(newest_cluster_), position);
  return newest_cluster_;
}

Block::Turn Executor::take_turn(Block& block) {
  const Block::Turn turn = block.run();
  const std::span<Block* const> cluster = block.cluster();
  if (turn == Block::Turn::kFinished) {
    notify(&Observer::on_block_end, block);
    for (Block* const peer : cluster) peer->note_signal();
    if (std::ranges::all_of(cluster, &Block::has_finished))
      idle_blocks_.insert(idle_blocks_.end(), cluster.begin(), cluster.end());
    ++finished_blocks_;
  } else if (std::ranges::all_of(cluster, [](const Block* peer) {
               return peer->has_finished() || peer->is_stalled();
             })) {
    block.report_deadlock();
  }
  supervise_();
  return turn;
}

void Executor::run_block(uint64_t position) {
  const DefaultFloatEnvironment environment;
  Block& block = *start_cluster(position).front();
  while (take_turn(block) != Block::Turn::kFinished)
    if (block.is_repeating()) block.report_deadlock();
}

// No further block can be started.
void Executor::stop_if_stuck(std::span<Block* const> resident, uint64_t quiet_rounds) const {
  const bool is_stuck = std::ranges::all_of(resident, &Block::is_repeating);
  if ((is_stuck || quiet_rounds > kRoundsAwaitingSkippedBlocks) && launch_.is_sampled() &&
      std::ranges::any_of(resident, &Block::polls_global_memory))
    throw Stop{Stop::Reason::kAwaitsSkippedBlocks};
  if (is_stuck) resident.front()->report_deadlock();
}

void Executor::run_grid() {
  const DefaultFloatEnvironment environment;
  const uint64_t capacity = launch_.resident_blocks(), clusters = launch_.clusters_to_run();
  std::vector<Block*> resident;
  uint64_t next = 0, rounds = 0, quiet_rounds = 0;
  for (uint64_t newcomers = 1; next < clusters || !resident.empty();) {
    const uint64_t writes_before = global_writes_;
    bool all_wait = true;
    const auto finishes = [&](Block* block) {
      const Block::Turn turn = take_turn(*block);
      all_wait &= turn == Block::Turn::kWaited;
      return turn == Block::Turn::kFinished;
    };
    schedule_.shuffle(std::span(resident), ++rounds);
    std::erase_if(resident, finishes);
    const auto has_room = [&] { return next < clusters && resident.size() < capacity; };
    // While the earlier blocks only wait, ever more are started between their turns. The blocks of
    // a cluster mostly wait for each other.
    const bool is_cluster_busy = launch_.cluster_blocks() > 1 && !resident.empty() &&
                                 std::ranges::none_of(resident, &Block::polls_global_memory);
    newcomers = all_wait && !resident.empty() ? std::min(2 * newcomers, capacity) : 1;
    for (uint64_t i = 0; i < newcomers && has_room() && !is_cluster_busy; ++i)
      for (Block* const block : start_cluster(next++))
        if (!finishes(block)) resident.push_back(block);
    quiet_rounds = all_wait && global_writes_ == writes_before ? quiet_rounds + 1 : 0;
    if (!resident.empty() && (is_cluster_busy || !has_room()))
      stop_if_stuck(resident, quiet_rounds);
  }
}

}  // namespace smemkit::sim
