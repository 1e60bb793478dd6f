// One try at running a launch. It may find that it was too hopeful, and ask to be run again.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <vector>

#include "check/analysis/analysis.hpp"
#include "check/analysis/checked_launch.hpp"
#include "check/analysis/race/global_watch.hpp"

namespace smemkit::analysis {

class Attempt {
 public:
  // Thrown when blocks on several threads meet a fault, whose witness would depend on timing.
  struct NeedsOneThread {};

  // A replay runs under no analysis but the tracer of racing reads.
  enum class Purpose : uint8_t { kCheck, kReplay };

  Attempt(const Narrator& narrator, const Options& options, WatchPlan plan, RacingReads& reads,
          sim::Journal& journal, Purpose purpose = Purpose::kCheck);
  ~Attempt();
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;

  // Returns why the launch ended early, if it did. Throws Rerun or NeedsOneThread.
  std::optional<sim::Stop> run(unsigned jobs);

  Report report();
  bool has_faults() const;
  uint64_t instructions() const;
  std::string take_output();

 private:
  struct Worker;
  Analyses new_analyses() const;
  void supervise(Worker& worker);
  void run_independent_blocks(unsigned jobs);
  void share_blocks(std::unique_ptr<Worker>& worker, uint64_t batch);

  const sim::Launch& launch_;
  const Options& options_;
  sim::Journal& journal_;
  Purpose purpose_;
  GlobalWatch watch_;
  Context context_;
  std::vector<std::unique_ptr<Worker>> workers_;

  bool is_parallel_ = false;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr failure_;
  alignas(64) std::atomic<uint64_t> next_block_ = 0;
  std::atomic<uint64_t> instructions_ = 0;
  std::atomic<uint64_t> finished_blocks_ = 0;
};

}  // namespace smemkit::analysis
