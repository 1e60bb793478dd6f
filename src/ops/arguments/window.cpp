#include "ops/arguments/window.hpp"

#include <algorithm>

#include "backend/dtype_traits.hpp"
#include "backend/invalid_argument.hpp"
#include "backend/invalid_type.hpp"
#include "backend/shape.hpp"
#include "ops/arguments/validate.hpp"

namespace smemkit {

void require_window_length(std::string_view op, int64_t length) {
  if (length < 1 || length > int64_t{1} << 40)
    throw_invalid(op, "window is {}; expected 1 to 2^40", length);
}

void require_steps(std::string_view op, int64_t steps, int64_t least) {
  if (steps < least || steps > INT32_MAX)
    throw_invalid(op, "steps is {}; expected {} to {}", steps, least, INT32_MAX);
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

Dims resolve_filter_axes(std::string_view op, const Dims& axes, int count, const Dims& shape) {
  return resolve_window_axes(op, axes, count == 1 ? shape.size() : count, shape);
}

void require_one_or_each(std::string_view op, std::string_view name, int count, const Dims& axes) {
  if (count <= 1 || count == axes.size()) return;
  throw_invalid(op, "{} has {} values for axes {}; expected one value, or one per axis", name,
                count, to_string(axes));
}

Window place_window(std::string_view op, const Dims& lengths, const WindowPlacement& placement,
                    const Dims& axes, int rank) {
  const auto& [origin, modes, cvals] = placement;
  for (const auto& [name, values] : {std::pair{"window", &lengths}, {"origin", &origin}}) {
    if (values->size() <= 1 || values->size() == axes.size()) continue;
    throw_invalid(op, "{} {} does not fit axes {}; expected one value, or one per axis", name,
                  to_string(*values), to_string(axes));
  }
  require_one_or_each(op, "mode", modes.size(), axes);
  require_one_or_each(op, "cval", cvals.size(), axes);
  for (const Mode mode : modes) require_enumerator(op, "mode", mode, Mode::kConstant);
  Window window;
  for (int axis = 0; axis < rank; ++axis) {
    window.extents.push_back(1);
    window.before.push_back(0);
  }
  for (int entry = 0; entry < axes.size(); ++entry) {
    const int64_t length = entry_of(lengths, entry);
    const int64_t shift = entry_of(origin, entry);
    if (shift < -(length / 2) || shift > (length - 1) / 2) {
      throw_invalid(op, "origin {} is outside a window of {}; expected {} to {}", shift, length,
                    -(length / 2), (length - 1) / 2);
    }
    const auto axis = static_cast<int>(axes[entry]);
    window.extents[axis] = length;
    window.before[axis] = length / 2 + shift;
    window.boundaries[axis] = {entry_of(modes, entry, modes[0]), entry_of(cvals, entry, 0.0),
                               entry};
  }
  return window;
}

View placed_on(const Window& window, const View& values, const Dims& axes) {
  Dims strides;
  for (int axis = 0; axis < window.extents.size(); ++axis) strides.push_back(0);
  for (int entry = 0; entry < axes.size(); ++entry)
    strides[static_cast<int>(axes[entry])] = values.strides()[entry];
  return {values.data(), values.dtype(), window.extents, values.device(), strides};
}

// It is as wide on both sides, since a reflection at an edge reads as far the other way.
ops::HaloSplit halo_of(const Window& window) {
  ops::HaloSplit halo;
  for (int axis = 0; axis < window.extents.size(); ++axis) {
    const int64_t before = window.before[axis];
    halo.before.push_back(std::max(before, window.extents[axis] - 1 - before));
    if (window.boundaries[axis].mode == Mode::kWrap) halo.wrapped_axes.push_back(axis);
  }
  halo.after = halo.before;
  return halo;
}

DType filter_result_type(std::string_view op, DType in, std::optional<DType> asked) {
  if (!asked) return filter_dtype(in);
  require_enumerator(op, "dtype", *asked, DType::kComplex128);
  if (*asked == DType::kBool || is_complex(*asked))
    throw_invalid_type(op, "dtype is {}; expected an integer or a float type", name_of(*asked));
  return *asked;
}

}  // namespace smemkit
