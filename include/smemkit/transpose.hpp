#pragma once

#include "smemkit/api.hpp"
#include "smemkit/stream.hpp"
#include "smemkit/view.hpp"

namespace smemkit {

struct TransposeOptions {
  /// Axis `i` of the output is axis `axes[i]` of the input. Empty reverses them.
  Dims axes{};
};

SMEMKIT_API ArraySpec transpose_result(const ArraySpec& in, const TransposeOptions& options = {});

/// Copies `numpy.transpose(in, axes)` to `out`, for any type.
SMEMKIT_API void transpose(const View& in, const View& out, const TransposeOptions& options = {},
                           Stream stream = {});

}  // namespace smemkit
