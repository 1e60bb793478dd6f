#include "check/analysis/analysis.hpp"

#include "check/analysis/skipped_work.hpp"

namespace smemkit::analysis {

Analyses make_analyses(const Context& context) {
  // Undefined uses come after the faults that may explain them.
  constexpr std::array kRegistry = {make_breaches,       make_halts,
                                    make_bad_accesses,   make_races,
                                    make_warp_masks,     make_undefined_uses,
                                    make_bank_conflicts, make_coalescing,
                                    make_trace_recorder, make_stale_data_watch,
                                    make_touch_recorder};
  Analyses analyses;
  for (const auto make : kRegistry)
    if (std::unique_ptr<Analysis> analysis = make(context)) analyses.push_back(std::move(analysis));
  return analyses;
}

}  // namespace smemkit::analysis
