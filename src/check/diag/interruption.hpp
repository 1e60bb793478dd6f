// Lets a launch that is stopped by Ctrl-C or by the time limit hand in what it has found.
#pragma once

#include <array>
#include <csignal>

namespace smemkit::diag {

// While one lives, SIGINT and SIGTERM only set a flag; its destructor restores the program's own
// handling and raises the signal again. Only one may live at a time.
class DeferredInterruption {
 public:
  DeferredInterruption();
  ~DeferredInterruption();
  DeferredInterruption(const DeferredInterruption&) = delete;
  DeferredInterruption& operator=(const DeferredInterruption&) = delete;

  // One relaxed load; any thread may ask.
  static bool requested();

 private:
  std::array<struct sigaction, 2> previous_{};
};

}  // namespace smemkit::diag
