// One piece of queued work, and the bytes that it has touched.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "check/analysis/streams/offset_set.hpp"
#include "check/analysis/streams/position.hpp"
#include "check/sim/global_memory.hpp"
#include "check/sim/program.hpp"

namespace smemkit::analysis::streams {

// How some bytes were touched.
struct Manner {
  enum class Strength : uint8_t {
    kWeak,
    kDevice,  // atomic among the device's threads
    kSystem,  // and with the host's
    kVolatile,
  };

  bool writes = false;
  Strength strength = Strength::kWeak;
  bool observes = false;      // a strong read or an atomic, whose result is used
  bool polls = false;         // a volatile read whose value is tested
  bool is_read_only = false;  // `ld.global.nc`
  // Where it lies among a kernel's `griddepcontrol` instructions.
  bool follows_wait = false;
  bool follows_trigger = false;

  bool is_strong() const { return strength != Strength::kWeak; }
  bool is_shared_with_host() const { return strength >= Strength::kSystem; }
  auto operator<=>(const Manner&) const = default;
};

struct Touch {
  const sim::Allocation* allocation;
  OffsetSet bytes;
  Manner manner;
  sim::Site site = sim::kNoSite;  // in a kernel
};

// What a kernel's threads have done to order their accesses against other work.
struct Signals {
  sim::Scope widest_release = sim::Scope::kNone;  // by a fence or a releasing access
  bool waits_before_trigger = false;
  bool fences_before_trigger = false;
};

struct KernelEffects {
  std::vector<Touch> touches;
  Signals signals;
};

struct Work {
  enum class Kind : uint8_t {
    kKernel,
    kCopy,
    kStagedUpload,  // a cudaMemcpy from pageable memory, which returns before its bytes arrive
    kFill,
    kLibrary,
    kAllocate,
    kFree,
    kHost,           // an access by the host's own code, which has no place in any stream
    kHostBeforeCall  // the same, but noticed only at a later CUDA call
  };

  Kind kind;
  Position position;
  const sim::Program* kernel = nullptr;
  Signals signals;
  std::string library_name;

  bool is_host() const { return kind >= Kind::kHost; }
};

}  // namespace smemkit::analysis::streams
