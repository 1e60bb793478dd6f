#include "engines/neighbourhood/brick_search.hpp"

namespace smemkit {

double cost_for_bricks_to_beat(double other_cost, double bytes) {
  // A search takes about as long as a copy of this many bytes.
  constexpr double kSearchBytes = 50e6;
  // On an H100, bricks stay under 0.75 of a copy.
  return other_cost > bytes / 0.75 + kSearchBytes ? other_cost : 0;
}

}  // namespace smemkit
