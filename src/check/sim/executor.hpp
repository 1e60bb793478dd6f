// Runs blocks of one launch on the calling thread. Several executors may share a launch whose
// blocks do not communicate.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "check/diag/architecture.hpp"
#include "check/diag/launch.hpp"
#include "check/sim/block.hpp"
#include "check/sim/frame.hpp"
#include "check/sim/global_memory.hpp"
#include "check/sim/journal.hpp"
#include "check/sim/observer.hpp"
#include "check/sim/program.hpp"
#include "check/sim/schedule.hpp"

namespace smemkit::sim {

struct Launch {
  const Program* program = nullptr;  // with its arguments filled in
  GlobalMemory* memory = nullptr;
  const diag::Architecture* architecture = nullptr;
  diag::Dim3 grid = {1, 1, 1};
  diag::Dim3 block = {1, 1, 1};
  uint32_t dynamic_shared_bytes = 0;
  uint64_t grid_workspace = 0;  // where a cooperative launch's blocks meet
  diag::Dim3 cluster = {1, 1, 1};
  bool has_explicit_cluster = false;
  uint64_t sample_blocks = 0;        // run about this many, in whole clusters; 0 for all
  std::optional<uint64_t> schedule;  // the seed of another order for blocks and warps
  uint32_t registers = 0;            // per thread, as ptxas allots them; 0 if unknown
  // Per thread: cudaLimitStackSize, or what ptxas finds that the kernel needs, if that is more.
  uint64_t stack_limit_bytes = diag::Architecture::kDefaultStackBytes;

  uint64_t blocks() const { return diag::volume(grid); }
  uint32_t threads() const { return diag::volume(block); }
  uint32_t warps() const { return (threads() + kWarpSize - 1) / kWarpSize; }
  uint32_t cluster_blocks() const { return diag::volume(cluster); }
  diag::Dim3 grid_of_clusters() const {
    return {grid[0] / cluster[0], grid[1] / cluster[1], grid[2] / cluster[2]};
  }
  // A sample is the first cluster, the last, and others evenly between.
  uint64_t clusters_to_run() const;
  uint64_t blocks_to_run() const { return clusters_to_run() * cluster_blocks(); }
  bool is_sampled() const { return blocks_to_run() < blocks(); }
  // The index in the grid of a block of the cluster that runs at `position`.
  uint64_t block_index(uint64_t position, uint32_t rank) const;
  // How many blocks the device could hold at once.
  uint64_t resident_blocks() const;
};

diag::Dim3 coordinates_in(const diag::Dim3& size, uint64_t index);

// Thrown to end a launch early.
struct Stop {
  enum class Reason : uint8_t {
    kTrap,
    kAssertion,
    kHang,  // divergence or deadlock
    kUnsupported,
    kLimit,
    kInstructionLimit,
    kInterrupted,
    kAwaitsSkippedBlocks,
    kSteeredByStaleData,
  };
  Reason reason;
  Site site = kNoSite;
  std::string detail;
};

class Executor {
 public:
  // `supervise` is called every few milliseconds and after each block, and may throw. `journal` may
  // be null.
  Executor(const Launch& launch, std::vector<Observer*> observers, Journal* journal,
           std::function<void()> supervise);

  // Runs one block from start to end, in a launch without clusters.
  void run_block(uint64_t position);
  // Runs the whole grid in the order of its schedule, starting further blocks when earlier ones
  // wait.
  void run_grid();

  uint64_t& instructions() { return instructions_; }  // summed over threads
  uint64_t finished_blocks() const { return finished_blocks_; }
  std::string& output() { return output_; }  // of printf
  // The loop or call at which a warp last came to a checkpoint.
  Site latest_site() const { return latest_site_; }

  // For warps and handlers.
  const Launch& launch() const { return launch_; }
  const Program& program() const { return *launch_.program; }
  const SharedLayout& shared_layout() const { return shared_layout_; }
  Frames& frames() { return frames_; }
  Shapes& shapes() { return shapes_; }
  const Schedule& schedule() const { return schedule_; }
  Journal* journal() const { return journal_; }
  // One axis of the thread indices of a warp.
  const Row& thread_coordinates(uint32_t warp, uint32_t axis) const { return threads_[warp][axis]; }
  void checkpoint(Site site) {
    latest_site_ = site;
    supervise_();
  }
  void note_global_write() { ++global_writes_; }
  uint64_t global_writes() const { return global_writes_; }

  bool announces_steps() const { return announces_steps_; }
  void announce(const WarpAccess& access) const {
    for (Observer* observer :
         access.space == Space::kShared ? shared_observers_ : global_observers_)
      observer->on_access(access);
  }
  void announce_constant(const WarpAccess& access) const {
    for (Observer* observer : constant_observers_) observer->on_access(access);
  }
  template <class Event, class... Details>
  void notify(Event event, const Details&... details) const {
    for (Observer* observer : observers_) (observer->*event)(details...);
  }

 private:
  // The result is valid until the next call.
  std::span<Block* const> start_cluster(uint64_t position);
  Block::Turn take_turn(Block& block);
  void stop_if_stuck(std::span<Block* const> resident, uint64_t quiet_rounds) const;

  Launch launch_;
  std::vector<Observer*> observers_;
  std::vector<Observer*> shared_observers_;
  std::vector<Observer*> global_observers_;
  std::vector<Observer*> constant_observers_;
  bool announces_steps_ = false;
  Journal* journal_;
  std::function<void()> supervise_;
  Schedule schedule_;
  SharedLayout shared_layout_;
  Frames frames_;
  Shapes shapes_;
  std::vector<std::array<Row, 3>> threads_;
  std::vector<std::unique_ptr<Block>> blocks_;
  std::vector<Block*> idle_blocks_;
  std::vector<Block*> newest_cluster_;
  Site latest_site_ = kNoSite;
  uint64_t instructions_ = 0;
  uint64_t finished_blocks_ = 0;
  uint64_t global_writes_ = 0;
  std::string output_;
};

}  // namespace smemkit::sim
