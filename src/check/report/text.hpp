// The report for people: traces, findings, what was left unchecked, each kernel's costs, the
// verdict.
#pragma once

#include <string>

#include "check/report/report.hpp"
#include "check/report/terminal_text.hpp"

namespace smemkit::report {

// Findings past this many are only counted; the JSON report has them all.
inline constexpr size_t kMaxShownFindings = 100;

// "1 error and 2 warnings in 3 launches"
std::string conclusion(const Report& report);
// The same, as the last line of a report.
std::string conclusion_line(const Report& report, Palette palette);

// Reads the source files that the report names.
std::string to_text(const Report& report, Palette palette);

}  // namespace smemkit::report
