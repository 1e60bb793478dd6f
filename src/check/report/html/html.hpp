// The report for a browser: one page that needs no other file and no network.
#pragma once

#include <iosfwd>

#include "check/report/report.hpp"

namespace smemkit::report {

// Under 5 MB, whatever the run; the page says what it leaves out. Reads the source files that the
// report names.
void write_html(const Report& report, std::ostream& out);

}  // namespace smemkit::report
