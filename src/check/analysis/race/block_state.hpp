// All that the race analysis knows of one running block.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <unordered_map>

#include "check/analysis/race/async_copies.hpp"
#include "check/analysis/race/bulk_groups.hpp"
#include "check/analysis/race/engine_history.hpp"
#include "check/analysis/race/locks.hpp"
#include "check/analysis/race/shared_history.hpp"
#include "check/analysis/race/volatile_locks.hpp"

namespace smemkit::analysis {

// The synchronising locations of one memory, by address.
struct Locations {
  std::unordered_map<uint64_t, Published> published;
  Locks locks;
};

// Something that lanes of a warp did at a time of their block.
struct Deed {
  Party party;
  sim::LaneMask lanes;
  uint32_t time;
  uint32_t offset;
};

// What the arrivals at a barrier have released: in all phases so far, and in those that ended.
struct PhaseClocks {
  Clock arrived;
  Clock completed;
};

// What orders a block's work besides its Ordering. Most kernels leave all of it empty.
struct AsyncState {
  struct Mbarrier {
    PhaseClocks own;    // from its own block and from copies
    PhaseClocks peers;  // from the cluster's other blocks
    Deed initialization;
    bool is_initialization_fenced = false;
    Milestone next_phase{};  // the key is 0 until a copy needs one
  };
  struct BulkStores {
    BulkGroups groups;
    std::optional<Deed> unawaited;  // the latest store, while it may still read its source
  };
  struct ProxyFence {
    sim::LaneMask lanes;
    uint32_t time;
    Clock covers;
  };

  std::map<uint32_t, Mbarrier> mbarriers;                        // by offset
  PhaseClocks cluster_barrier;                                   // in the cluster's first block
  std::map<uint32_t, BulkStores> bulk_stores;                    // by thread
  std::map<std::pair<uint32_t, uint32_t>, Clock> wgmma_commits;  // by warpgroup and group
  std::map<uint32_t, std::deque<ProxyFence>> proxy_fences;       // by warp, oldest first
  std::map<std::pair<WarpId, sim::LaneMask>, Deed> peer_visits;  // the latest of each visitor
  uint32_t keys_used = sim::kMaxWarps / sim::kWarpgroupWarps;    // the first are the warpgroups'
};

struct BlockState {
  Ordering ordering;
  SharedHistory shared;
  AsyncCopies copies;
  EngineHistory engines;
  Locations locations;
  VolatileLocks volatile_locks;
  AsyncState async;

  BlockState(uint32_t shared_bytes, bool has_fine_ordering, bool outlasts_barriers)
      : shared(shared_bytes, has_fine_ordering, outlasts_barriers),
        copies(shared_bytes),
        engines(shared_bytes) {}
};

}  // namespace smemkit::analysis
