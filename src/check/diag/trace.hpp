// One block's memory accesses and barriers, in the order in which they ran.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "check/diag/finding.hpp"
#include "check/diag/launch.hpp"

namespace smemkit::diag {

// A launch records at most this many events, and a run traces at most this many launches.
inline constexpr size_t kMaxTraceEvents = 50'000;
inline constexpr size_t kMaxTracedLaunches = 16;

enum class TraceAction : uint8_t {
  kGlobalLoad,
  kGlobalStore,
  kGlobalAtomic,
  kSharedLoad,
  kSharedStore,
  kSharedAtomic,
  kBarrier,      // one event when a block barrier releases its threads
  kWarpBarrier,  // one event when __syncwarp releases its lanes
};

// The type that the instruction names. kBits is for .b32 and its kin, which name none.
enum class ValueType : uint8_t { kBits, kUnsigned, kSigned, kFloat };

// One scalar access by one thread (a vector access is several), or one barrier.
struct TraceEvent {
  TraceAction action = TraceAction::kBarrier;
  uint32_t thread = 0;  // linear index in the block; for a barrier, its lowest thread
  SourceLocation where;

  std::string variable;      // "tile"; for global memory, the allocation's name
  int64_t offset_bytes = 0;  // from the start of `variable`
  uint32_t size_bytes = 0;   // of the scalar
  ValueType type = ValueType::kBits;
  uint64_t bits = 0;    // the value loaded or stored; for an atomic, the value it leaves
  bool defined = true;  // false when the value comes from memory that was never written
  // The register loaded or stored, or -1. A load and a store of the same register and value by
  // one thread are told as one copy.
  int32_t value_register = -1;

  uint32_t thread_count = 0;  // barriers: how many threads met
};

struct Trace {
  std::string kernel;
  Dim3 block_index = {0, 0, 0};
  Dim3 block_size = {1, 1, 1};
  std::vector<TraceEvent> events;
  uint64_t omitted_events = 0;  // those past kMaxTraceEvents

  uint64_t launch = 0;  // set by the findings file's reader
};

}  // namespace smemkit::diag
