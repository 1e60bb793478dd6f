// Joins what the runtime reported with what the driver saw from outside.
#pragma once

#include <optional>
#include <vector>

#include "check/diag/findings_file.hpp"
#include "check/driver/process.hpp"
#include "check/driver/staging.hpp"
#include "check/report/report.hpp"

namespace smemkit::driver {

struct Ending {
  report::ProgramEnd program;
  std::optional<Seconds> timed_out_after;
  std::optional<int> interrupted_by;
  std::vector<diag::Incomplete> known_gaps;  // found by looking at the program's files
  std::vector<std::string> stopped_descendants;
};

// Fills in what was observed, and nothing that the user's options decide.
report::Report collect(diag::Run run, Ending ending);

// Rewrites every path in the report as the user knows it.
void show_user_paths(report::Report& report, const Staging& staging);

}  // namespace smemkit::driver
