#pragma once

#include <optional>

#include "engines/cascade/schedule.hpp"

namespace smemkit::cascade {

/// Takes integer means along one axis on whole lines, with no halo, so that the work does not grow
/// with the window. None where tiles are quicker, or where a running sum might be rounded.
/// `filter` has the window of one stage, and `cost` is that of a trip with no halo.
std::optional<Trip> plan_long_means(const Filter& filter, double cost, Stream stream);

}  // namespace smemkit::cascade
