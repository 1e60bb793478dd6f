// The recorded accesses to global memory of the blocks that one executor runs.
#pragma once

#include <array>
#include <cstdint>
#include <memory_resource>
#include <unordered_map>
#include <vector>

#include "check/analysis/race/global_watch.hpp"
#include "check/analysis/race/history.hpp"
#include "check/sim/address_space.hpp"

namespace smemkit::analysis {

class GlobalHistory {
 public:
  GlobalHistory(GlobalWatch& watch, bool has_fine_ordering)
      : watch_(watch), history_(has_fine_ordering, Reach::kAllMemory) {}

  GlobalWatch::Target& target(const sim::Allocation& allocation) {
    GlobalWatch::Target*& cached =
        targets_[(allocation.address >> sim::kSlotBits) % targets_.size()];
    if (cached == nullptr || &cached->allocation() != &allocation)
      cached = &watch_.target(allocation);
    return *cached;
  }

  // The access's offsets count from `window` in the target's allocation.
  void add(const Footprint& access, GlobalWatch::Target& target, uint64_t window,
           const Ordering& ordering, std::vector<Conflict>& conflicts);

  // Calls visit(record) for those of a sector that are kept.
  template <class Visit>
  void for_each_in_sector(const sim::Allocation& allocation, uint64_t offset, Visit visit) {
    const uint64_t page_bytes = uint64_t{kPageSectors} * sim::kSectorBytes;
    const auto page = pages_.find(allocation.address + offset / page_bytes * page_bytes);
    if (page != pages_.end())
      history_.for_each(page->second.lists[offset % page_bytes / sim::kSectorBytes], visit);
  }
  bool keeps_all_blocks() const { return watch_.plan().keeps_all_blocks; }

  // Unless all blocks are kept, hands the finished block's accesses to the watch and forgets them.
  void end_block();

 private:
  struct Page {
    GlobalWatch::Target* target = nullptr;
    uint64_t first_sector = 0;  // in the allocation
    std::array<History::List, kPageSectors> lists{};
  };

  GlobalWatch& watch_;
  std::array<GlobalWatch::Target*, 64> targets_{};
  History history_;
  std::pmr::unsynchronized_pool_resource pool_;
  std::pmr::unordered_map<uint64_t, Page> pages_{&pool_};  // by the address of their first byte
};

}  // namespace smemkit::analysis
