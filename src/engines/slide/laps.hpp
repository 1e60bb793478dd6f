#pragma once

#include "engines/neighbourhood/layout.hpp"

// A window much longer than its axis holds whole laps of the boundary pattern, or a long stretch
// of one value. That part is the same for every result of a line, so it is summed once per line.
namespace smemkit {

/// How often that part holds a line's first element, each inner one, its last, and the constant.
struct Laps {
  double first = 0;
  double inner = 0;
  double last = 0;
  double constant = 0;
};

/// Shortens the window along `axis` to at most about twice the axis, and returns what it took.
Laps take_laps(Filter& filter, int axis);

/// Writes `rest` plus the laps' share of the average to `filter.out`, which `rest` may be. `filter`
/// has the full window.
void add_laps(const Filter& filter, const FilterArray& rest, int axis, const Laps& laps,
              const Queue& queue);

}  // namespace smemkit
