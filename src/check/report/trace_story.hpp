// One block's trace, told in order for a learner.
#pragma once

#include <string>

#include "check/diag/trace.hpp"
#include "check/report/source_files.hpp"
#include "check/report/terminal_text.hpp"

namespace smemkit::report {

// Between two barriers a source line tells this many steps, and a whole story at most
// kMaxStorySteps.
inline constexpr size_t kMaxStepsPerLine = 32;
inline constexpr size_t kMaxStorySteps = 400;

std::string render(const diag::Trace& trace, SourceFiles& sources, Palette palette);

}  // namespace smemkit::report
