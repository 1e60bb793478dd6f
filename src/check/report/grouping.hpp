// One fault often shows on many lines, and in each instance of a template. It is told once.
#pragma once

#include <vector>

#include "check/diag/finding.hpp"

namespace smemkit::report {

// Findings have one cause if they are of one kind, kernel template and variable, and are joined by
// the accesses that they share. The first of them takes the others into `grouped`, with a note.
// Costs are not grouped across a template's instances, since each has advice of its own.
void group_by_cause(std::vector<diag::Finding>& findings);

}  // namespace smemkit::report
