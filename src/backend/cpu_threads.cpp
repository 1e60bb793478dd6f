#include "backend/cpu_threads.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>

namespace smemkit::cpu {
namespace {

// Waking a thread costs about as much as streaming this many elements.
constexpr double kElementsPerThread = 1 << 16;
// Spare ranges let the other threads make up for one that shares its core.
constexpr int64_t kRangesPerThread = 8;

// GNU OpenMP's threads do not survive a fork, and a child that waits for them hangs.
bool in_forked_child = false;
[[maybe_unused]] const int fork_watch =
    pthread_atfork(nullptr, nullptr, [] { in_forked_child = true; });

}  // namespace

int threads_for(int64_t tasks, double elements) {
  if (in_forked_child) return 1;
  const double useful = std::min(static_cast<double>(tasks), elements / kElementsPerThread);
  return static_cast<int>(std::clamp<double>(useful, 1, omp_get_max_threads()));
}

void parallel_for(int64_t tasks, int threads, const TaskRange& run) noexcept {
  if (threads == 1) {
    run(0, tasks, 0);
    return;
  }
  const int64_t ranges = std::min(tasks, threads * kRangesPerThread);
#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (int64_t range = 0; range < ranges; ++range) {
    run(part_begin(tasks, ranges, range), part_begin(tasks, ranges, range + 1),
        omp_get_thread_num());
  }
}

void parallel_in_order(int64_t tasks, int threads,
                       const std::function<void(int64_t)>& run) noexcept {
  std::atomic<int64_t> next = 0;
  parallel_for(threads, threads, [&](int64_t /*begin*/, int64_t /*end*/, int /*thread*/) {
    for (int64_t task = next++; task < tasks; task = next++) run(task);
  });
}

void Progress::advance() {
  {
    const std::lock_guard lock(mutex_);
    ++count_;
  }
  advanced_.notify_all();
}

void Progress::wait_for(int64_t count) {
  std::unique_lock lock(mutex_);
  advanced_.wait(lock, [&] { return count_ >= count; });
}

}  // namespace smemkit::cpu
