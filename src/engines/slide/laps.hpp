#pragma once

#include <cstdint>
#include <vector>

#include "engines/slide/problem.hpp"

// A window much longer than its line holds whole laps of the boundary pattern, or one value many
// times. That part is the same for all of a line's results, so it is computed once for the line.
namespace smemkit {

/// `count` positions from `first` on, which every window holds `times` times.
struct Lap {
  int64_t first;
  int64_t count;
  int64_t times;
};

inline constexpr int kMostLaps = 2;

/// Shortens the window to about twice its line, but to no less than `least_window`, and returns
/// what it took, unless the operator skips that.
std::vector<Lap> take_laps(SlideProblem& problem, int64_t least_window);

}  // namespace smemkit
