#pragma once

#include <functional>
#include <string>
#include <vector>

#include "smemkit/view.hpp"

namespace smemkit::bench {

using Line = std::vector<double>;

/// An op as a plain loop in float64. It takes one line of each input, which it may overwrite, and
/// gives the result at any index of the output's line.
using PlainLoop = std::function<std::function<double(int64_t index)>(std::vector<Line>& inputs)>;

/// Why `out` is wrong, or nothing. No element may still be poisoned, and the first line, the last
/// and a random sample must match `plain`, at both ends and at random indices. All arrays are
/// contiguous, on the GPU and of one shape, but for the output's extent along `axis`.
std::string find_fault_in_lines(const std::vector<View>& inputs, const View& out, int axis,
                                const PlainLoop& plain);

}  // namespace smemkit::bench
