// The asynchronous copies of one block that are in flight. Each owns its destination until the
// thread that issued it has waited for it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "check/analysis/race/history.hpp"

namespace smemkit::analysis {

class AsyncCopies {
 public:
  explicit AsyncCopies(uint32_t shared_bytes) : shared_bytes_(shared_bytes) {}

  bool empty() const { return in_flight_ == 0; }
  void clear();

  [[gnu::noinline]] void issue(const Footprint& destination);
  void commit(uint32_t warp, sim::LaneMask lanes);
  // Returns the copies that this completes.
  std::vector<Footprint> wait(uint32_t warp, sim::LaneMask lanes, uint32_t groups_left_pending);

  [[gnu::noinline]] void find_conflicts(const Footprint& access,
                                        std::vector<Conflict>& conflicts) const;
  // A copy to any of these bytes, and its lane.
  std::optional<std::pair<Stamp, uint32_t>> in_flight_at(uint32_t offset, uint32_t bytes) const;

 private:
  struct Copy {
    Footprint destination;
    sim::Row groups;  // each lane numbers its groups
  };
  struct Warp {
    sim::Row open_groups{};
    std::vector<Copy> copies;
  };
  // The latest copy to a word, and how many are in flight.
  struct Word {
    uint32_t copies = 0;
    uint32_t lane = 0;
    Stamp stamp{};
  };

  uint32_t shared_bytes_;
  size_t in_flight_ = 0;
  std::vector<Warp> warps_;  // these two are empty until a copy is issued
  std::vector<Word> words_;
};

}  // namespace smemkit::analysis
