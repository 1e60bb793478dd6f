#include "ops/arguments/window.hpp"

#include <algorithm>

#include "backend/invalid_argument.hpp"
#include "backend/shape.hpp"

namespace smemkit {

void require_window_length(std::string_view op, int64_t length) {
  if (length < 1 || length > int64_t{1} << 40)
    throw_invalid(op, "window is {}; expected 1 to 2^40", length);
}

Dims resolve_window_axes(std::string_view op, const Dims& axes, int count, const Dims& shape) {
  if (!axes.empty()) return resolve_axes(op, axes, shape);
  if (count > shape.size()) {
    throw_invalid(op, "in has shape {}; expected at least {} {} to filter along", to_string(shape),
                  count, count == 1 ? "axis" : "axes");
  }
  Dims last;
  for (int axis = shape.size() - count; axis < shape.size(); ++axis) last.push_back(axis);
  return last;
}

Window place_window(std::string_view op, const Dims& lengths, const Dims& origin, const Dims& axes,
                    int rank) {
  for (const auto& [name, values] : {std::pair{"window", &lengths}, {"origin", &origin}}) {
    if (values->size() <= 1 || values->size() == axes.size()) continue;
    throw_invalid(op, "{} {} does not fit axes {}; expected one value, or one per axis", name,
                  to_string(*values), to_string(axes));
  }
  Window window;
  for (int axis = 0; axis < rank; ++axis) {
    window.extents.push_back(1);
    window.before.push_back(0);
  }
  for (int entry = 0; entry < axes.size(); ++entry) {
    const int64_t length = lengths[lengths.size() == 1 ? 0 : entry];
    const int64_t shift = origin.empty() ? 0 : origin[origin.size() == 1 ? 0 : entry];
    if (shift < -(length / 2) || shift > (length - 1) / 2) {
      throw_invalid(op, "origin {} is outside a window of {}; expected {} to {}", shift, length,
                    -(length / 2), (length - 1) / 2);
    }
    const auto axis = static_cast<int>(axes[entry]);
    window.extents[axis] = length;
    window.before[axis] = length / 2 + shift;
  }
  return window;
}

// It is as wide on both sides, since a reflection at an edge reads as far the other way.
ops::HaloSplit halo_of(const Window& window, Mode mode) {
  Dims reach;
  for (int axis = 0; axis < window.extents.size(); ++axis) {
    reach.push_back(std::max(window.before[axis], window.extents[axis] - 1 - window.before[axis]));
  }
  return {.before = reach, .after = reach, .wraps = mode == Mode::kWrap};
}

}  // namespace smemkit
