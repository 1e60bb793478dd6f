// Which launches the user chose to run, and how stale data passes through the host.
#pragma once

#include "check/cudart/runtime.hpp"
#include "check/sim/executor.hpp"

namespace smemkit::cudart {

// Reports what of the launch is left out. False if that is all of it.
bool admit_launch(Runtime& state, const sim::Launch& launch);

// Whether the host has had the chance to read what skipped work should have written.
bool host_may_know_stale_data(const Runtime& state);

// For the findings of a launch that the host set up after it read stale data. Those that a wrong
// size would explain are withheld, and listed, if that data could be a size. The others get a note.
diag::Findings discount_stale_host(Runtime& state, const diag::Findings& findings);

// Null stands for ordinary host memory.
void carry_staleness(Runtime& state, sim::Allocation* to, const sim::Allocation* from,
                     uint64_t bytes);

}  // namespace smemkit::cudart
