// Keeps a report's attention on the code that the user can change.
#pragma once

#include <string>

#include "check/report/authorship.hpp"
#include "check/report/report.hpp"

namespace smemkit::report {

// The library that an adapter gave for a whole kernel; empty if there is none.
std::string library_of_kernel(const Report& report, const std::string& kernel);

// Names the library in each finding that lies in one. Unless the policy shows them, moves such
// warnings to `folded`. Errors stay.
void fold_library_warnings(Report& report, Authorship& authorship);

// Moves each location along its call chain to the user's innermost line, and puts a line of the
// user's first. For a kernel that has none, that is the line that launched it.
void lead_with_own_lines(Report& report, Authorship& authorship);

}  // namespace smemkit::report
