// A trace's raw events as the steps that a reader thinks in.
#pragma once

#include <string>
#include <vector>

#include "check/diag/trace.hpp"

namespace smemkit::report {

struct TraceStep {
  const diag::TraceEvent* event = nullptr;
  // For a shared store of a value just as it came from global memory: that load, which then has
  // no step of its own.
  const diag::TraceEvent* copied_from = nullptr;
  std::string value;  // of an access, as the user would write it
};

// The steps point into `trace`.
std::vector<TraceStep> steps_of(const diag::Trace& trace);

// An access's value, as the user would write it.
std::string value_text(const diag::TraceEvent& access);

// "tile[3]", taking the access's own size as the element's.
std::string element_name(const diag::TraceEvent& access);

// The inverse of a block's linear thread numbering.
diag::Dim3 thread_index(uint32_t thread, const diag::Dim3& block_size);

inline bool is_barrier(const diag::TraceEvent& event) {
  return event.action == diag::TraceAction::kBarrier ||
         event.action == diag::TraceAction::kWarpBarrier;
}

}  // namespace smemkit::report
