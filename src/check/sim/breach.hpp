// The rules of PTX whose breach leaves an instruction undefined. analysis/breaches.cpp words them.
#pragma once

#include <array>
#include <cstdint>

#include "check/sim/observer.hpp"

namespace smemkit::sim {

// A comment names the values that a breach of the rule carries.
enum class Rule : uint8_t {
  kWholeWarp,       // the lanes that came
  kWholeWarpgroup,  // the threads that it has

  kBarrierNumber,          // the number
  kBarrierThreadCount,     // the count
  kBarrierOperandsAgree,   // within a warp
  kBarrierCountsAgree,     // this count, and the earlier one
  kBarrierReductionAlone,  // the number
  kClusterArrivalBeforeWait,
  kClusterArrivalOnce,

  kMbarrierValid,
  kMbarrierIntact,
  kMbarrierInitializedOnce,
  kMbarrierCount,         // the count
  kMbarrierArrivals,      // those made, and those that the phase lacked
  kMbarrierBytes,         // the count
  kMbarrierIncomplete,    // for `.noComplete`
  kMbarrierRecentState,   // the state's phase, and the barrier's
  kMbarrierPhaseAwaited,  // the phase

  kOwnSharedMemory,  // the address's rank, and the block's
  kMbarrierSpace,    // the Space, here and in the next six
  kAtomicSpace,
  kVectorAtomicSpace,
  kMatrixRowSpace,
  kFragmentSpace,
  kRemoteStoreSpace,
  kDiscardSpace,

  kFragmentOperandsAgree,
  kFragmentAlignment,        // the excess bytes, and the alignment
  kFragmentStrideAlignment,  // the stride's bytes, and the alignment
  kFragmentStride,           // the stride, and the least

  kSparseMetadata,  // the four bits, and where they start
  kScaleSelector,   // the byte and the thread

  kDescriptorsAgree,  // the starts that two of them give
  kProductAfterFence,
  kProductRegisterFenced,
  kProductRegisterAwaited,
  kRegisterLimitRange,      // the limit
  kRegisterLimitDirection,  // the new limit, and the old
  kRegisterLimitsAgree,     // two limits

  kCopySourceSize,  // the value and its limit, here and in the next two
  kBranchIndex,
  kBitPosition,
  kCallPrototype,
  kStackRoom,  // the bytes that are needed, and the limit
  kRemoteStoreInCluster,
  kReductionType,
  kCopyMbarrierBlock,  // the ranks of the mbarrier and of the destination
  kStoreCoordinate,    // the axis and the coordinate
};

struct Breach {
  Culprits who;
  Rule rule;
  std::array<int64_t, 2> values{};
  Site other = kNoSite;  // the instruction that this one is at odds with
};

void report(const Breach& breach);
// Where the instruction has no result to go on with.
[[noreturn]] void report_and_stop(const Breach& breach);

// For the matrix instructions, in which every lane must take part.
inline void require_whole_warp(const Culprits& who) {
  if (who.lanes != kAllLanes) report({who, Rule::kWholeWarp, {who.lanes}});
}

}  // namespace smemkit::sim
