// Finds locks that are made of volatile accesses alone: a thread polls a value, writes another, and
// later puts the first back. Two threads can pass that poll together, so it orders nothing, even
// though here the second always comes to it after the first has left.
#pragma once

#include <cstdint>
#include <vector>

#include "check/sim/observer.hpp"

namespace smemkit::analysis {

// Of one block.
class VolatileLocks {
 public:
  void clear() { polls_.clear(); }

  // For each volatile access to global memory, before it takes effect. True if it puts such a value
  // back.
  [[gnu::noinline]] bool follow(const sim::WarpAccess& access);

 private:
  struct Poll {
    uint64_t address = 0;
    uint64_t value = 0;
    bool is_overwritten = false;  // by the same thread
  };

  std::vector<Poll> polls_;  // the latest of each thread
};

}  // namespace smemkit::analysis
