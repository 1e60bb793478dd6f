#pragma once

#include "smemkit/api.hpp"
#include "smemkit/stream.hpp"
#include "smemkit/view.hpp"

namespace smemkit {

/// The operands' common type, and the shape that they broadcast to.
SMEMKIT_API ArraySpec add_result(const ArraySpec& a, const ArraySpec& b);

/// `numpy.add` of two arrays of one real type: integers wrap, and bools are or-ed.
/// `out` may be exactly `a` or `b`.
SMEMKIT_API void add(const View& a, const View& b, const View& out, Stream stream = {});

}  // namespace smemkit
