#pragma once

#include <string_view>

#include "engines/common/window.hpp"
#include "ops/split.hpp"

namespace smemkit {

/// Refuses a length outside 1 to 2^40.
void require_window_length(std::string_view op, int64_t length);

/// The axes that `count` windows run along: those given, or else the last ones.
Dims resolve_window_axes(std::string_view op, const Dims& axes, int count, const Dims& shape);

/// Places `lengths` and `origin`, given one per entry of `axes` or one for all, on their axes.
Window place_window(std::string_view op, const Dims& lengths, const Dims& origin, const Dims& axes,
                    int rank);

/// The halo of a window whose array goes on by `mode`.
ops::HaloSplit halo_of(const Window& window, Mode mode);

}  // namespace smemkit
