// Tensor copies read their maps through a cache of their own. They see a map in global memory only
// after a releasing fence that follows its writes, and then an acquiring one in the copy's block.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>

#include "check/analysis/narrator.hpp"
#include "check/analysis/race/history.hpp"

namespace smemkit::analysis {

// One that the launch has made to a map.
struct MapWrite {
  Stamp stamp;
  sim::LaneMask lanes;
};

struct MissingMapFence {
  bool lacks_release;             // and otherwise only the acquiring fence
  std::optional<MapWrite> write;  // none if the map was written before the launch
};

class TensorMapFences {
 public:
  // `ordering` is that of the threads' block, and `writes` are those to the map at `address`.
  void release(const sim::Culprits& who, sim::Scope scope, Ordering& ordering);
  void acquire(const sim::Culprits& who, sim::Scope scope, Ordering& ordering, uint64_t address,
               std::span<const MapWrite> writes);
  std::optional<MissingMapFence> check_use(const sim::Culprits& who, Ordering& ordering,
                                           uint64_t address,
                                           std::span<const MapWrite> writes) const;

  void end_block(const sim::Block& block, bool keeps_releases);

 private:
  struct Fence {
    sim::LaneMask lanes;
    uint32_t time;
    sim::Scope scope;
    Clock covers;  // the writes that it passes on
  };
  using Fences = std::map<WarpId, std::deque<Fence>>;  // oldest first

  static void add(Fences& fences, const sim::Culprits& who, Fence fence);
  // What is covered by a block's fences that `known` comes after, and that reach `distance`.
  static std::optional<Clock> covered(const Fences& fences, uint32_t block, const Clock& known,
                                      sim::Scope distance);
  Clock released(const Clock& known, const Ordering& ordering, const sim::Culprits& who,
                 sim::Scope scope, std::span<const MapWrite> writes) const;

  Fences releases_;
  std::map<uint32_t, std::map<uint64_t, Fences>> acquisitions_;  // by block and address
};

diag::Finding describe_missing_fence(const MissingMapFence& missing, const sim::Culprits& user,
                                     uint64_t address, const Narrator& narrator);

}  // namespace smemkit::analysis
