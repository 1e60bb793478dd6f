#pragma once

#include <cstdint>
#include <string_view>

#include "smemkit/view.hpp"

// Rules for shapes and axes. Each throws in the name of the public `function` given.
namespace smemkit {

/// The number of elements. Refuses a negative extent, and a size past 2^62 bytes.
int64_t checked_size(std::string_view function, const ArraySpec& spec);

Dims row_major_strides(const Dims& shape);

/// `axis` counted from the front; negative ones count from the end.
int resolve_axis(std::string_view function, int64_t axis, const Dims& shape);

/// The same for a list, in which no axis may come twice.
Dims resolve_axes(std::string_view function, const Dims& axes, const Dims& shape);

/// The same for a list of all axes; empty reverses them.
Dims resolve_permutation(std::string_view function, const Dims& axes, const Dims& shape);

/// `values[order[0]], values[order[1]], ...`
Dims permuted(const Dims& values, const Dims& order);

}  // namespace smemkit
