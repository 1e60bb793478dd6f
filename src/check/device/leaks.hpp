// leak: memory that the program has not freed, by the place that allocated it.
#pragma once

#include "check/device/memory.hpp"
#include "check/diag/finding.hpp"

namespace smemkit::device {

// With a `context`, only that one's memory counts.
diag::Findings find_leaks(const Memory& memory, std::optional<Handle> context);

}  // namespace smemkit::device
