#include "check/device/scheduler.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <mutex>
#include <thread>

#include "check/device/device.hpp"
#include "check/device/launch.hpp"
#include "check/device/pointer_faults.hpp"
#include "check/device/transfers.hpp"

namespace smemkit::device {
namespace {

using namespace std::chrono_literals;
using analysis::Position;

constexpr auto kFreshFor = 5ms;
constexpr auto kYield = 10ms;
constexpr uint32_t kMaxYields = 16;
constexpr uint32_t kMaxLongLingers = 8;

// The folder has a link for each thread, and two more.
bool has_other_threads() {
  struct stat threads{};
  return stat("/proc/self/task", &threads) == 0 && threads.st_nlink > 3;
}

void execute(Device& device, const Allocate& allocate, const Position& position) {
  const auto owner = device.memory.owned().find(allocate.address);
  if (owner == device.memory.owned().end()) return;
  sim::Allocation& allocation = *owner->second.allocation;
  if (owner->second.is_from_graph) {  // each launch gets fresh memory, at the same address
    allocation.is_freed = false;
    allocation.definedness.reset(allocation.size, false);
  }
  device.races.add({RaceWatch::Work::Kind::kAllocate, position}, {whole(allocation)});
}

void execute(Device& device, const Free& free, const Position& position) {
  sim::Allocation* const allocation = device.memory.find_live(free.address);
  if (allocation == nullptr)
    throw Failure{Error::kInvalidValue, describe_bad_free(device.memory, free.address)};
  device.races.add({RaceWatch::Work::Kind::kFree, position}, {whole(*allocation)});
  device.memory.free(*allocation, position.site);
}

void execute(Device& device, const HostCall& call, const Position&) {
  FairLock::AllLevels levels(device.lock);
  levels.unlock();
  call.function();
  levels.lock();
}

void execute(Device&, const Marker&, const Position&) {}

}  // namespace

uint32_t Scheduler::add_timeline() {
  timelines_.emplace_back();
  return timelines_.size() - 1;
}

bool Scheduler::has_run(const analysis::StreamClock& clock) const {
  return std::ranges::all_of(clock.ticks(), [&](analysis::Tick tick) {
    return tick.count <= timelines_[tick.timeline].finished;
  });
}

void Scheduler::enqueue(Command command, const Position& position) {
  if (!std::holds_alternative<HostCall>(command) && has_run(position.after))
    return run(command, position);
  held_[position.tick.timeline].push_back({std::move(command), position});
  if (is_serving_) return;
  std::thread([this] { serve(); }).detach();
  is_serving_ = true;
}

void Scheduler::wait_for(const analysis::StreamClock& clock) {
  FairLock::AllLevels levels(device_.lock);
  // On a GPU the wait would take time, in which other threads queue work that may race with this.
  if (!clock.ticks().empty() && yields_ < kMaxYields && has_other_threads()) {
    ++yields_;
    changed_.wait_for(levels, kYield, [] { return false; });
  }
  changed_.wait(levels, [&] { return poll(clock); });
}

// The first question about fresh work gets a no, as on a GPU, so that a program which ignores the
// answer has not waited.
bool Scheduler::query(const analysis::StreamClock& clock) {
  bool is_fresh = false;
  for (const analysis::Tick tick : clock.ticks()) {
    Timeline& timeline = timelines_[tick.timeline];
    is_fresh |= tick.count > std::max(timeline.known, timeline.queried);
    timeline.queried = std::max(timeline.queried, tick.count);
  }
  return (!is_fresh || std::chrono::steady_clock::now() - last_finish_ > kFreshFor) && poll(clock);
}

bool Scheduler::poll(const analysis::StreamClock& clock) {
  if (has_run(clock)) {
    tell_host(clock);
    return true;
  }
  if (!std::exchange(is_awaited_, true)) changed_.notify_all();
  return false;
}

void Scheduler::report_launches_left() {
  for (const auto& [timeline, queue] : held_)
    for (const Work& work : queue)
      if (std::holds_alternative<Launch>(work.command))
        device_.report({.cause = diag::Cause::kSkipped,
                        .message = "the program ended with launches queued behind a host function",
                        .help = {"call cudaDeviceSynchronize before the program ends"}});
}

void Scheduler::run(const Command& command, const Position& position) {
  const bool is_on_host = std::holds_alternative<HostCall>(command);
  const auto finish = [&] {
    if (!is_on_host) device_.host_guard.end_device_work();
    timelines_[position.tick.timeline].finished = position.tick.count;
    last_finish_ = std::chrono::steady_clock::now();
  };
  device_.reporter.follow(position.site.python_line());
  try {
    if (!is_on_host) device_.host_guard.begin_device_work();
    if (is_on_host || !device_.fault)
      std::visit([&](const auto& typed) { execute(device_, typed, position); }, command);
  } catch (...) {
    finish();
    throw;
  }
  finish();
}

void Scheduler::tell_host(const analysis::StreamClock& clock) {
  for (const analysis::Tick tick : clock.ticks())
    timelines_[tick.timeline].known = std::max(timelines_[tick.timeline].known, tick.count);
  device_.races.retire(clock);
  device_.flush_output();
  device_.reporter.write(device_.undefined_results.on_host_wait());
}

// Host functions come last, so that nothing is held up behind one that it does not wait for.
std::deque<Scheduler::Work>* Scheduler::next_ready() {
  std::deque<Work>* ready = nullptr;
  for (auto& [timeline, queue] : held_) {
    if (!has_run(queue.front().position.after)) continue;
    if (!std::holds_alternative<HostCall>(queue.front().command)) return &queue;
    if (ready == nullptr) ready = &queue;
  }
  return ready;
}

void Scheduler::serve() {
  const std::lock_guard lock(device_.lock);
  linger();
  while (std::deque<Work>* const queue = next_ready()) {
    const Work work = std::move(queue->front());
    queue->pop_front();
    if (queue->empty()) held_.erase(work.position.tick.timeline);
    // A host function may tell any thread that the work before it has ended.
    if (std::holds_alternative<HostCall>(work.command)) tell_host(work.position.after);
    try {
      run(work.command, work.position);
    } catch (...) {
      device_.fault = device_.explain_exception(work.position.site);
    }
    changed_.notify_all();
  }
  is_serving_ = is_awaited_ = false;
}

// Leaves the host time to do what it should not do before a host function has run. A program that
// waits for its host functions by means of its own pays in full only for the first few.
void Scheduler::linger() {
  FairLock::AllLevels levels(device_.lock);
  const auto patience = long_lingers_ < kMaxLongLingers ? 100'000us : 200us;
  if (!changed_.wait_for(levels, patience, [&] { return is_awaited_; })) ++long_lingers_;
}

}  // namespace smemkit::device
