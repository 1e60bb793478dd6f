#include <cmath>

#include "engines/neighbourhood/brick_search.hpp"

namespace smemkit {

double cost_for_bricks_to_beat(double /*other_cost*/, double /*bytes*/) { return HUGE_VAL; }

}  // namespace smemkit
