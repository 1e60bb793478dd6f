// What one kernel launch cost, in all and by source line.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace smemkit::diag {

using Dim3 = std::array<uint32_t, 3>;

inline uint64_t volume(const Dim3& size) { return uint64_t{size[0]} * size[1] * size[2]; }

struct GlobalCounters {
  uint64_t requests = 0;  // warp-wide accesses with an active lane
  uint64_t elements = 0;  // scalars, over all threads
  uint64_t sectors = 0;   // 32-byte pieces of memory touched, summed over requests

  GlobalCounters& operator+=(const GlobalCounters& other) {
    requests += other.requests;
    elements += other.elements;
    sectors += other.sectors;
    return *this;
  }
  bool operator==(const GlobalCounters&) const = default;
};

struct SharedCounters {
  uint64_t requests = 0;
  uint64_t elements = 0;
  uint64_t wavefronts = 0;  // passes through the banks
  uint64_t conflicts = 0;   // wavefronts that a conflict-free layout would not need

  SharedCounters& operator+=(const SharedCounters& other) {
    requests += other.requests;
    elements += other.elements;
    wavefronts += other.wavefronts;
    conflicts += other.conflicts;
    return *this;
  }
  bool operator==(const SharedCounters&) const = default;
};

struct Counters {
  GlobalCounters global_load;
  GlobalCounters global_store;
  SharedCounters shared_load;
  SharedCounters shared_store;

  Counters& operator+=(const Counters& other) {
    global_load += other.global_load;
    global_store += other.global_store;
    shared_load += other.shared_load;
    shared_store += other.shared_store;
    return *this;
  }
  bool operator==(const Counters&) const = default;
};

struct LineCounters {
  std::string file;
  uint32_t line = 0;
  Counters counters;
};

struct Launch {
  std::string kernel;
  Dim3 grid = {1, 1, 1};
  Dim3 block = {1, 1, 1};
  uint64_t static_shared_bytes = 0;
  uint64_t dynamic_shared_bytes = 0;
  uint32_t registers = 0;     // per thread; 0 if unknown
  uint64_t instructions = 0;  // summed over threads
  Counters counters;
  std::vector<LineCounters> lines;  // ordered by file, then line
  std::string symbol;               // the kernel's, as PTX has it

  uint64_t shared_bytes() const { return static_shared_bytes + dynamic_shared_bytes; }
};

// How far the running launch has come.
struct Progress {
  std::string kernel;
  uint64_t blocks_done = 0;
  uint64_t blocks = 0;
  uint64_t instructions = 0;
};

}  // namespace smemkit::diag
