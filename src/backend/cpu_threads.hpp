#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>

namespace smemkit::cpu {

/// How many threads are worth waking for `tasks` tasks that touch `elements` elements in all.
int threads_for(int64_t tasks, double elements);

/// Runs the tasks from `begin` to before `end`. `thread` counts from 0. It must not throw.
using TaskRange = std::function<void(int64_t begin, int64_t end, int thread)>;

/// Runs tasks 0 to `tasks` - 1 on up to `threads` threads. The ranges depend on the thread count,
/// so a task's result must not depend on the range that holds it.
void parallel_for(int64_t tasks, int threads, const TaskRange& run) noexcept;

/// Starts tasks 0 to `tasks` - 1 in that order, so a task may wait for earlier ones. `run` must
/// not throw.
void parallel_in_order(int64_t tasks, int threads,
                       const std::function<void(int64_t)>& run) noexcept;

/// A count that tasks wait for. They sleep meanwhile: an OpenMP barrier spins, which on a busy
/// machine keeps the awaited thread off the core for milliseconds.
class Progress {
 public:
  void advance();
  void wait_for(int64_t count);

 private:
  std::mutex mutex_;
  std::condition_variable advanced_;
  int64_t count_ = 0;
};

constexpr int64_t ceil_div(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

/// Where part `part` starts, when `total` items are dealt into `parts` nearly equal runs.
constexpr int64_t part_begin(int64_t total, int64_t parts, int64_t part) {
  return total / parts * part + (part < total % parts ? part : total % parts);
}

}  // namespace smemkit::cpu
