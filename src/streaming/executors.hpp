#pragma once

// One executor for each kind of split. Each makes a plan of the call's pieces, and runs it.

#include "streaming/call.hpp"
#include "streaming/streaming.hpp"

namespace smemkit::streaming {

void execute(const Call& call, const ops::MapSplit& map, const Settings& settings);

/// Takes several passes over the array if the halo of all the op's steps would be too wide.
void execute(const Call& call, const ops::HaloSplit& halo, const Settings& settings);

void execute(const Call& call, const ops::CarrySplit& carry, const Settings& settings);
void execute(const Call& call, const ops::CombineSplit& combine, const Settings& settings);

}  // namespace smemkit::streaming
