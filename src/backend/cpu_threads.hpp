#pragma once

#include <cstdint>
#include <functional>

namespace smemkit::cpu {

/// How many threads are worth waking for `tasks` tasks that touch `elements` elements in all.
int threads_for(int64_t tasks, double elements);

/// Runs the tasks from `begin` to before `end`. `thread` counts from 0. It must not throw.
using TaskRange = std::function<void(int64_t begin, int64_t end, int thread)>;

/// Runs tasks 0 to `tasks` - 1 on up to `threads` threads. The ranges depend on the thread count,
/// so a task's result must not depend on the range that holds it.
void parallel_for(int64_t tasks, int threads, const TaskRange& run) noexcept;

constexpr int64_t ceil_div(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

/// Where part `part` starts, when `total` items are dealt into `parts` nearly equal runs.
constexpr int64_t part_begin(int64_t total, int64_t parts, int64_t part) {
  return total / parts * part + (part < total % parts ? part : total % parts);
}

}  // namespace smemkit::cpu
