#pragma once

#include <string>
#include <vector>

#include "smemkit/dims.hpp"

namespace smemkit::cli {

/// An array that is part of an op's options, such as its weights.
struct SmallArray {
  Dims shape;
  /// In row-major order.
  std::vector<double> values;
};

/// Refuses an array of no elements or axes, of more than `most_axes`, or too large for any op.
SmallArray read_small_array(const std::string& path, int most_axes);

}  // namespace smemkit::cli
