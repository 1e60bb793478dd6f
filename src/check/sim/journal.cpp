#include "check/sim/journal.hpp"

#include <algorithm>
#include <cstring>
#include <span>

namespace smemkit::sim {
namespace {

template <class T>
std::vector<T> copy_unless_zero(std::span<T> values) {
  static constexpr std::byte kZeros[Journal::kPageBytes] = {};
  if (values.empty() || std::memcmp(values.data(), kZeros, values.size_bytes()) == 0) return {};
  return {values.begin(), values.end()};
}

template <class T>
void restore(std::span<T> values, const std::vector<T>& saved) {
  if (saved.empty()) {
    std::ranges::fill(values, T{});
  } else {
    std::ranges::copy(saved, values.begin());
  }
}

std::span<std::byte> page_data(const Allocation& allocation, uint64_t offset) {
  return {allocation.data + offset, std::min(Journal::kPageBytes, allocation.size - offset)};
}

std::span<uint32_t> page_sectors(uint32_t* sectors, uint64_t offset, uint64_t bytes) {
  if (sectors == nullptr) return {};
  return {sectors + offset / kSectorBytes, (bytes + kSectorBytes - 1) / kSectorBytes};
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
  pages_.push_back(
      {&allocation, offset, copy_unless_zero(data),
       copy_unless_zero(page_sectors(allocation.written_.data(), offset, data.size()))});
  is_saved.store(1, std::memory_order_release);
}

void Journal::roll_back() {
  for (const Page& page : pages_) {
    Allocation& allocation = *page.allocation;
    const std::span<std::byte> data = page_data(allocation, page.offset);
    restore(data, page.data);
    restore(page_sectors(allocation.written_.data(), page.offset, data.size()), page.written);
    allocation.is_all_written_ = allocation.written_.data() == nullptr;
  }
}

}  // namespace smemkit::sim
