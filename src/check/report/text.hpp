// The report for people: traces, findings, what was left unchecked, each kernel's costs, the
// verdict.
#pragma once

#include <string>

#include "check/report/report.hpp"
#include "check/report/terminal_text.hpp"

namespace smemkit::report {

// Findings past this many are only counted; the JSON report has them all.
inline constexpr size_t kMaxShownFindings = 100;

// Reads the source files that the report names.
std::string to_text(const Report& report, Palette palette);

}  // namespace smemkit::report
