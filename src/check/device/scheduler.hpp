// Decides when queued work runs. Work runs at once, on the thread that queues it, unless it waits
// for a host function. Those run on a thread of their own, which then runs the work behind them.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "check/analysis/streams/position.hpp"
#include "check/device/commands.hpp"

namespace smemkit::device {

struct Device;

class Scheduler {
 public:
  explicit Scheduler(Device& device) : device_(device) {}

  uint32_t add_timeline();

  // Whether all of `clock` has run.
  bool has_run(const analysis::StreamClock& clock) const;
  // Whether all work has.
  bool is_idle() const { return held_.empty(); }
  // Whether the host has waited for it. What one host thread has waited for counts for all, since
  // the checker cannot see how they order each other.
  bool host_knows(analysis::Tick tick) const {
    return tick.count <= timelines_[tick.timeline].known;
  }

  // Fails only if the work runs at once, and fails.
  void enqueue(Command command, const analysis::Position& position);

  // Every wait of the host for the device ends here. Other threads may call in the meantime.
  void wait_for(const analysis::StreamClock& clock);
  // The same, but only if that needs no waiting.
  bool poll(const analysis::StreamClock& clock);
  // For the program's own question. It may say no once more than it needs to.
  bool query(const analysis::StreamClock& clock);

  // For the end of the process.
  void report_launches_left();

 private:
  struct Timeline {
    uint64_t finished = 0;
    uint64_t known = 0;
    uint64_t queried = 0;
  };
  struct Work {
    Command command;
    analysis::Position position;
  };

  void run(const Command& command, const analysis::Position& position);
  void tell_host(const analysis::StreamClock& clock);
  std::deque<Work>* next_ready();
  void serve();
  void linger();

  Device& device_;
  std::vector<Timeline> timelines_;
  std::map<uint32_t, std::deque<Work>> held_;  // by timeline
  std::condition_variable_any changed_;
  bool is_serving_ = false;
  bool is_awaited_ = false;  // the host has asked for held work
  std::chrono::steady_clock::time_point last_finish_;
  uint32_t long_lingers_ = 0;
  uint32_t yields_ = 0;
};

}  // namespace smemkit::device
