#pragma once

#include "engines/cascade/tiling.hpp"

namespace smemkit::cascade {

/// The launch for a filter's windows and types, which lacks only its arrays.
Launch launch_of(const Sketch& sketch, const Tiling& tiling, const Filter& filter);

/// Points a launch to the arrays of `filter`.
void attach_arrays(Launch& launch, const Sketch& sketch, const Filter& filter);

}  // namespace smemkit::cascade
