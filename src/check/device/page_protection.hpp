// Which of the host's pages the checker has protected.
#pragma once

#include <cstddef>
#include <cstdint>

#include "check/analysis/streams/offset_set.hpp"
#include "check/sim/host_pages.hpp"

namespace smemkit::device {

using analysis::streams::OffsetSet;
using analysis::streams::Range;

// By their numbers: an address over sim::kHostPageBytes.
struct ClosedPages {
  OffsetSet to_writes;
  OffsetSet to_reads;  // some of those

  void leave_out(const OffsetSet& pages) {
    to_writes -= pages;
    to_reads -= pages;
  }
};

inline Range pages_of(Range addresses) {
  return {addresses.begin / sim::kHostPageBytes,
          (addresses.end + sim::kHostPageBytes - 1) / sim::kHostPageBytes};
}

// For the pages of one allocation. Only changes cost a system call.
class PageProtection {
 public:
  bool closes(uint64_t page) const { return closed_.to_writes.contains(page); }
  // Each costs the process up to two mappings, of which Linux allows only so many.
  size_t ranges() const { return ranges_; }

  // Closes no more than about `most_ranges` separate ranges, and leaves the rest open.
  void set(ClosedPages wanted, size_t most_ranges);

  // For a moment: `restore` must follow.
  void open(uint64_t page) const;
  void restore(uint64_t page) const;

 private:
  ClosedPages closed_;
  size_t ranges_ = 0;
};

}  // namespace smemkit::device
