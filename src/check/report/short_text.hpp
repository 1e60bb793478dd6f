// The report for editors: lines of the form `file:line: error: message`, as compilers write them.
#pragma once

#include <string>

#include "check/report/report.hpp"
#include "check/report/terminal_text.hpp"

namespace smemkit::report {

std::string to_short_text(const Report& report, Palette palette);

}  // namespace smemkit::report
