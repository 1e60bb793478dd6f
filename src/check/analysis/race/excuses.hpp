// Which races do no harm.
#pragma once

#include "check/analysis/race/race_finding.hpp"

namespace smemkit::analysis {

// Both are called before a store takes effect.
Race::Excuse excuse_for(const sim::WarpAccess& access, const Stamp& stamp,
                        const Conflict& conflict);
Race::Excuse excuse_for(const sim::BulkRange& range, const Conflict& conflict);

// Whether it is not even worth a warning.
bool is_no_fault(const Race& race, const sim::Program& program);

}  // namespace smemkit::analysis
