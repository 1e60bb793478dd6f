// The words for a race.
#pragma once

#include <string_view>

#include "check/analysis/narrator.hpp"
#include "check/analysis/race/history.hpp"

namespace smemkit::analysis {

struct Race {
  // How far apart the two threads are. The farther, the stronger the cure must be.
  enum class Distance : uint8_t { kSameWarp, kSameBlock, kOtherBlock };
  // What makes it only a warning.
  enum class Excuse : uint8_t { kNone, kValuesAgree, kSeedsSwap, kReadIsDropped, kReplicas };

  Stamp later;
  Conflict conflict;
  sim::Space space;
  uint64_t address;  // a shared offset or a global address
  Excuse excuse;
  bool is_weakly_ordered =
      false;  // by an arrival or a wait that is relaxed or of too narrow a scope

  bool is_error() const {
    return excuse == Excuse::kNone && conflict.cause != Conflict::Cause::kStoreNotWritten &&
           conflict.cause != Conflict::Cause::kNoProxyFence;
  }
  Distance distance() const {
    if (later.warp == conflict.earlier.warp) return Distance::kSameWarp;
    return block_of(later.warp) == block_of(conflict.earlier.warp) ? Distance::kSameBlock
                                                                   : Distance::kOtherBlock;
  }
};

inline constexpr std::string_view kDroppedReadNote =
    "the value read was thrown away every time, so this is only a warning";

diag::Finding describe_race(const Race& race, const Narrator& narrator);

}  // namespace smemkit::analysis
