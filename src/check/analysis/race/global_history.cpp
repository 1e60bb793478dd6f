#include "check/analysis/race/global_history.hpp"

namespace smemkit::analysis {

void GlobalHistory::add(const Footprint& access, GlobalWatch::Target& target, uint64_t window,
                        const Ordering& ordering, std::vector<Conflict>& conflicts) {
  Page* page = nullptr;
  history_.add(access, ordering, conflicts, [&](uint64_t sector) -> History::List& {
    sector += window / sim::kSectorBytes;
    const uint64_t first = sector - sector % kPageSectors;
    if (page == nullptr || page->first_sector != first) {
      page = &pages_[target.allocation().address + first * sim::kSectorBytes];
      page->target = &target;
      page->first_sector = first;
    }
    return page->lists[sector % kPageSectors];
  });
}

void GlobalHistory::end_block() {
  if (watch_.plan().keeps_all_blocks) return;
  for (const auto& [address, page] : pages_) {
    std::array<Touched, kPageSectors> sectors;
    for (uint32_t i = 0; i < kPageSectors; ++i)
      history_.for_each(page.lists[i], [&](const Record& record) {
        (record.stamp.writes() ? sectors[i].written : sectors[i].read) |= record.bytes;
      });
    page.target->add_finished(page.first_sector, sectors);
  }
  pages_.clear();
  history_.clear();
}

}  // namespace smemkit::analysis
