// One finding as text: a headline, the source lines with their labels, notes and help.
#pragma once

#include <string>

#include "check/diag/finding.hpp"
#include "check/report/source_files.hpp"
#include "check/report/terminal_text.hpp"

namespace smemkit::report {

std::string render(const diag::Finding& finding, SourceFiles& sources, Palette palette);
std::string render(const diag::Incomplete& reason, SourceFiles& sources, Palette palette);

}  // namespace smemkit::report
