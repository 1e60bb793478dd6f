// Catches the host's accesses to protected pages, and lets each go ahead. For Linux on x86-64.
#pragma once

#include <cstdint>

namespace smemkit::device {

// Both are called in a signal handler, on the thread that made the access.
class FaultListener {
 public:
  enum class Answer : uint8_t {
    kNotMine,  // the fault goes to the program's own handler, or ends it
    kRetry,
    kStep,  // run the one instruction, which may fault again first, then call on_stepped
  };

  virtual Answer on_fault(uint64_t address, bool writes) = 0;
  virtual void on_stepped() = 0;

 protected:
  ~FaultListener() = default;
};

// Call it before protecting pages, as the program may have installed handlers since the last time.
void listen_for_faults(FaultListener& listener);

}  // namespace smemkit::device
