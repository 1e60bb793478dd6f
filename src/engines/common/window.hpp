#pragma once

#include "smemkit/dims.hpp"

namespace smemkit {

/// Which input elements an output element reads, with one entry per axis of the input: element
/// `i` reads `extents` elements from `i - before` on, where 0 <= before < extent. An axis
/// without a window has extent 1.
struct Window {
  Dims extents;
  Dims before;
};

}  // namespace smemkit
