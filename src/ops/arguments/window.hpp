#pragma once

#include <optional>
#include <string_view>

#include "engines/common/window.hpp"
#include "ops/split.hpp"
#include "smemkit/axis_list.hpp"

// The arguments that windowed ops share. Each function throws in the name of `op`.
namespace smemkit {

/// The most weights, or elements of a window, that an op takes one by one.
inline constexpr int64_t kMostTaps = int64_t{1} << 20;

/// Refuses a length outside 1 to 2^40.
void require_window_length(std::string_view op, int64_t length);

/// Refuses a count outside `least` to 2^31 - 1.
void require_steps(std::string_view op, int64_t steps, int64_t least);

/// The axes that `count` windows run along: those given, or else the last ones.
Dims resolve_window_axes(std::string_view op, const Dims& axes, int count, const Dims& shape);

/// The same, but that a lone window runs along every axis by default.
Dims resolve_filter_axes(std::string_view op, const Dims& axes, int count, const Dims& shape);

/// Refuses a list of `count` values that are neither one for all `axes` nor one for each.
void require_one_or_each(std::string_view op, std::string_view name, int count, const Dims& axes);

/// The value for one entry of the axes, from such a list.
template <class List, class Value = int64_t>
Value entry_of(const List& values, int entry, Value if_empty = {}) {
  return values.empty() ? if_empty : values[values.size() == 1 ? 0 : entry];
}

/// The fields of an op's options that say where its window lies, and what it meets outside.
struct WindowPlacement {
  template <class Options>
  explicit WindowPlacement(const Options& options)
      : origin(options.origin),
        modes(options.modes.empty() ? AxisList<Mode>{options.mode} : options.modes),
        cvals(options.cvals.empty() ? AxisList<double>{options.cval} : options.cvals) {}

  Dims origin;
  AxisList<Mode> modes;
  AxisList<double> cvals;
};

/// Places `lengths`, given one per entry of `axes` or one for all, on their axes.
Window place_window(std::string_view op, const Dims& lengths, const WindowPlacement& placement,
                    const Dims& axes, int rank);

/// A view of `values`, whose axes are `axes`, with the shape of the window that they fill.
View placed_on(const Window& window, const View& values, const Dims& axes);

ops::HaloSplit halo_of(const Window& window);

/// The type of a weighted sum or a mean: the one asked for, or else a float that suits `in`.
DType filter_result_type(std::string_view op, DType in, std::optional<DType> asked);

}  // namespace smemkit
