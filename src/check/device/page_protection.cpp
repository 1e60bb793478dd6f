#include "check/device/page_protection.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <utility>
#include <vector>

namespace smemkit::device {
namespace {

constexpr int kOpen = PROT_READ | PROT_WRITE;

// This fails only for registered memory that the program has unmapped or cannot write, and which
// then stays as it is.
void protect(Range pages, int protection) {
  mprotect(reinterpret_cast<void*>(pages.begin * sim::kHostPageBytes),
           pages.size() * sim::kHostPageBytes, protection);
}

OffsetSet without(OffsetSet pages, const OffsetSet& others) { return std::move(pages -= others); }

OffsetSet only_readable(const ClosedPages& pages) {
  return without(pages.to_writes, pages.to_reads);
}

}  // namespace

void PageProtection::set(ClosedPages wanted, size_t most_ranges) {
  ranges_ = 0;
  for (const OffsetSet* pages : {&wanted.to_writes, &wanted.to_reads}) {
    const std::vector<Range> ranges = pages->ranges(most_ranges + 1);
    if (ranges.size() > most_ranges)
      wanted.leave_out(OffsetSet({ranges.back().begin, UINT64_MAX / sim::kHostPageBytes}));
    ranges_ += std::min(ranges.size(), most_ranges);
  }
  for (const Range pages : without(closed_.to_writes, wanted.to_writes).ranges())
    protect(pages, kOpen);
  for (const Range pages : without(only_readable(wanted), only_readable(closed_)).ranges())
    protect(pages, PROT_READ);
  for (const Range pages : without(wanted.to_reads, closed_.to_reads).ranges())
    protect(pages, PROT_NONE);
  closed_ = std::move(wanted);
}

void PageProtection::open(uint64_t page) const { protect({page, page + 1}, kOpen); }

void PageProtection::restore(uint64_t page) const {
  if (closes(page))
    protect({page, page + 1}, closed_.to_reads.contains(page) ? PROT_NONE : PROT_READ);
}

}  // namespace smemkit::device
