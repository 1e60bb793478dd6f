#pragma once

namespace smemkit {

/// What bricks must cost less than, to replace a way of `other_cost` on arrays of `bytes`. It is 0
/// where that way is so near memory speed, or so brief, that the search for bricks cannot pay.
double cost_for_bricks_to_beat(double other_cost, double bytes);

}  // namespace smemkit
