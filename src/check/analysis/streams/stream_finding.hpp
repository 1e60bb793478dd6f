// Puts a race between streams, or with the host, into words.
#pragma once

#include "check/analysis/streams/stream_races.hpp"
#include "check/diag/finding.hpp"

namespace smemkit::analysis::streams {

// `allocated_at` is where the program got the memory, unless that is a variable.
diag::Finding describe(const Race& race, const HostSite& allocated_at);

// For the host's use of managed or pinned memory after its end.
diag::Finding describe_use_after_free(const sim::Allocation& allocation, uint64_t offset,
                                      bool writes, const HostSite& freed_at);

}  // namespace smemkit::analysis::streams
