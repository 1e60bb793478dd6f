// The report for code-scanning services and editors, in SARIF 2.1.0.
#pragma once

#include <iosfwd>

#include "check/report/report.hpp"

namespace smemkit::report {

// Relative paths count from the working folder.
void write_sarif(const Report& report, std::ostream& out);

}  // namespace smemkit::report
