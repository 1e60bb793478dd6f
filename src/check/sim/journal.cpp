#include "check/sim/journal.hpp"

#include <algorithm>
#include <ranges>
#include <span>

namespace smemkit::sim {
namespace {

std::span<std::byte> page_data(const Allocation& allocation, uint64_t offset) {
  return {allocation.data + offset, std::min(Journal::kPageBytes, allocation.size - offset)};
}

}  // namespace

Journal::~Journal() {
  for (const Page& page : pages_) page.allocation->is_page_saved_[page.offset / kPageBytes] = 0;
}

void Journal::save(Allocation& allocation, uint64_t page) {
  const std::lock_guard lock(mutex_);
  const std::atomic_ref is_saved(allocation.is_page_saved_[page]);
  if (is_saved.load(std::memory_order_relaxed) != 0) return;
  const uint64_t offset = page * kPageBytes;
  const std::span<std::byte> data = page_data(allocation, offset);
  pages_.push_back({&allocation, offset, copy_unless_zero(data),
                    allocation.definedness.save(offset, data.size())});
  is_saved.store(1, std::memory_order_release);
}

void Journal::roll_back() {
  for (const Page& page : pages_ | std::views::reverse) {
    const std::span<std::byte> data = page_data(*page.allocation, page.offset);
    restore_copy(data, page.data);
    page.allocation->definedness.restore(page.offset, data.size(), page.definedness);
  }
}

}  // namespace smemkit::sim
