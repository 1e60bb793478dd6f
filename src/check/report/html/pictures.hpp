// The data from which the page draws lanes, banks and tiles.
#pragma once

#include <span>

#include "check/advice/search.hpp"
#include "check/report/json_values.hpp"

namespace smemkit::report {

// For each array that a line reads or writes, its worst request there: as it is, and in each
// layout that was proposed.
Json bank_pictures(std::span<const advice::Array> arrays, std::span<const advice::Advice> given,
                   const diag::LineCounters& line);

// Where a race's accesses meet, and in shared memory, what the rest of each warp touched. Null for
// another finding.
Json race_picture(const diag::Finding& finding, std::span<const advice::Array> arrays);

// The array's name and size, and the rows in which to draw it.
Json tile_shape(const advice::Array& array);

}  // namespace smemkit::report
