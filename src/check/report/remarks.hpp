// Sentences that several formats share, about what lies beside the findings.
#pragma once

#include <string>
#include <vector>

#include "check/report/report.hpp"

namespace smemkit::report {

// The message, with a long kernel name in it abridged.
std::string brief_message(std::string message, const std::string& kernel);

// "in test `test_rows` and 2 other tests"; empty if no test showed it.
std::string tests_remark(const diag::Finding& finding);
std::string tests_remark(const diag::Incomplete& reason);

// Its own notes, then those on its library and its tests.
std::vector<std::string> all_notes(const diag::Finding& finding);
std::vector<std::string> all_notes(const diag::Incomplete& reason);

// What was folded, and what ran on the CPU unchecked.
std::vector<std::string> run_remarks(const Report& report);

}  // namespace smemkit::report
