#pragma once

#include <chrono>

namespace smemkit::cli {

/// Shows on standard error how far the work is, if that is a terminal, and wipes it when it goes.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  /// `done` is from 0 to 1.
  void update(double done);

 private:
  using Clock = std::chrono::steady_clock;

  bool on_terminal_;
  bool is_shown_ = false;
  Clock::time_point started_ = Clock::now();
  Clock::time_point shown_;
};

}  // namespace smemkit::cli
