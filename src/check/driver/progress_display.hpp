// Shows on stderr that a long run is alive.
#pragma once

#include <optional>
#include <string>

#include "check/diag/findings_file.hpp"
#include "check/driver/process.hpp"
#include "support/status_line.hpp"

namespace smemkit::driver {

// "12 s, launch 3, kernel `blur`: 40 of 256 blocks, 1.2 billion instructions"
std::string describe_progress(const diag::Run& run, Seconds elapsed);

// After two seconds, takes the terminal's bottom row for a status line and lets the program's own
// output scroll above it. A log gets one line a minute instead. A long run is told once how to
// shorten it.
class ProgressDisplay {
 public:
  void update(const diag::Run& run, Seconds elapsed);

 private:
  // Of the running launch, at the pace that it has kept since it was first seen.
  std::optional<Seconds> time_left(const diag::Run& run, Seconds elapsed);

  struct Sighting {
    size_t launch;
    uint64_t blocks_done;
    Seconds time;
  };
  std::optional<Sighting> first_sighting_;
  bool has_advised_ = false;
  bool on_terminal_ = support::stderr_is_terminal();
  support::StatusLine status_{support::StatusLine::Row::kBottom};
  int lines_logged_ = 0;
};

}  // namespace smemkit::driver
