// A race that involves more than two plain accesses, and the words for it.
#pragma once

#include "check/analysis/narrator.hpp"
#include "check/analysis/race/history.hpp"

namespace smemkit::analysis {

// One side of a hazard.
struct Party {
  enum class Role : uint8_t {
    kRead,
    kWrite,
    kUpdate,
    kAsyncCopy,
    kBulkWrite,
    kRemoteStore,
    kRemoteUpdate,  // by `red.async` or a bulk reduction
    kBulkRead,
    kWgmmaRead,
    kInitialization,
    kMbarrierUse,
  };

  Role role;
  sim::Site site;
  WarpId warp;
  uint32_t lane;
  bool is_dropped = false;  // a read whose value is never used

  static Party of(Role role, const sim::Culprits& who);
  static Party of(const Stamp& stamp, uint32_t lane);
};

struct Hazard {
  enum class Kind : uint8_t {
    kUnordered,
    kUnfenced,       // ordered, but with no proxy fence between
    kOutlivesOwner,  // in these two, both parties are the same
    kNeverAwaited,
  };

  Kind kind;
  Party later;
  Party earlier;
  uint64_t owner;   // the block whose shared memory it is
  uint32_t offset;  // in that
};

diag::Finding describe_hazard(const Hazard& hazard, const Narrator& narrator);

}  // namespace smemkit::analysis
