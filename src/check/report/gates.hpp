// The user's say in what fails a check.
#pragma once

#include <cstdint>
#include <span>

#include "check/report/report.hpp"
#include "check/report/suppressions.hpp"

namespace smemkit::report {

// Moves findings to `suppressed`. One that ended its launch leaves the check incomplete.
void suppress(Report& report, std::span<const Suppression> suppressions);

// Adds an error, at the line with the most, if the run has more than `most` conflicts in all.
void limit_conflicts(Report& report, uint64_t most);

}  // namespace smemkit::report
