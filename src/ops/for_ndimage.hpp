#pragma once

// What only Python's `ndimage` needs. The library exports these functions, but they are not public.

#include <cstdint>
#include <vector>

#include "ops/bound_op.hpp"

namespace smemkit::ops {

/// Binary morphology of host arrays. The inputs are an array of any real type and perhaps a mask,
/// and the result is of bools. It has no split.
struct SpreadOptions {
  Dims size;
  std::vector<uint8_t> footprint;
  Dims axes;
  Dims origin;
  /// The fields of the same names in engines/spread/problem.hpp describe these.
  std::vector<bool> dilations;
  int64_t steps;
  bool border;
};

SMEMKIT_API BoundOp bind_op(const SpreadOptions& options);

/// `op`, but that it runs out of memory where it would take a spare array like its result. It has
/// then written nothing.
SMEMKIT_API BoundOp without_spare_array(BoundOp op);

}  // namespace smemkit::ops
