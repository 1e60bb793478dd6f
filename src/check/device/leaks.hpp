// leak: memory that the program has not freed, by the place that allocated it.
#pragma once

#include "check/device/memory.hpp"
#include "check/diag/finding.hpp"

namespace smemkit::device {

diag::Findings find_leaks(const Memory& memory);

}  // namespace smemkit::device
