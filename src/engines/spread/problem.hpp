#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engines/common/window.hpp"
#include "smemkit/stream.hpp"
#include "smemkit/view.hpp"

// The spread engine is binary morphology on the CPU, with 64 elements in a word.
namespace smemkit::spread {

/// A valid call on non-empty views of one shape. Elements that are not zero are true.
struct Problem {
  View in;
  /// Only its true elements may change.
  std::optional<View> mask;
  /// Of bools.
  View out;
  /// That of an erosion, which a dilation reverses. Its boundaries are not used.
  Window window;
  /// In the window's row-major order. A zero marks a hole.
  std::vector<double> footprint;
  /// The value of all elements outside the array.
  bool border;
  /// Whether each phase dilates or erodes.
  std::vector<bool> dilations;
  /// Of each phase. Under 1 means until nothing changes.
  int64_t steps;
};

/// Gives false, and writes nothing, if a phase would never end.
bool run_on_cpu(const Problem& problem, Stream stream);

}  // namespace smemkit::spread
