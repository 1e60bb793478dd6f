#pragma once

#include <string_view>

#include "smemkit/dims.hpp"

namespace smemkit {

/// Which input elements an output element reads, with one entry per axis of the input: element
/// `i` reads `extents` elements from `i - before` on, where 0 <= before < extent. An axis
/// without a window has extent 1.
struct Window {
  Dims extents;
  Dims before;
};

/// The axes that `count` windows run along: those given, or else the last ones.
Dims resolve_window_axes(std::string_view op, const Dims& axes, int count, const Dims& shape);

/// Places `lengths` and `origin`, given one per entry of `axes` or one for all, on their axes.
Window place_window(std::string_view op, const Dims& lengths, const Dims& origin, const Dims& axes,
                    int rank);

}  // namespace smemkit
