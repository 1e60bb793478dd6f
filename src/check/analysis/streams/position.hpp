// Where a piece of work stands among all that the program has queued.
#pragma once

#include <cstdint>

#include "check/analysis/host_site.hpp"
#include "check/analysis/streams/stream_clock.hpp"

namespace smemkit::analysis {

// What a finding calls a stream.
struct StreamName {
  enum class Kind : uint8_t { kLegacy, kPerThread, kBlocking, kNonBlocking, kGraphBranch };
  Kind kind = Kind::kLegacy;
  uint32_t number = 0;  // from 1, in order of creation; a branch's counts within its graph
};

struct Position {
  Tick tick;
  StreamClock after;  // what it waits for, but for work that the host knew to have ended
  StreamName stream;
  HostSite site;
  // A programmatic dependent launch: it may start before the launch just before it has ended.
  bool starts_early = false;
};

}  // namespace smemkit::analysis
