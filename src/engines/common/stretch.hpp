#pragma once

#include <cstdint>

#include "smemkit/mode.hpp"

namespace smemkit {

/// Positions of a line, continued past its ends, whose sources are evenly spaced.
struct Stretch {
  int64_t source;  ///< Of the first; -1 for the constant.
  int64_t step;
  int64_t length;
};

/// The longest stretch from `position` on, in a line of `size` elements.
SMEMKIT_HOST_DEVICE inline Stretch stretch_at(int64_t position, int64_t size, Mode mode) {
  if (position >= 0 && position < size) return {position, 1, size - position};
  const int64_t source = source_index(position, size, mode);
  if (mode == Mode::kConstant || mode == Mode::kNearest || size == 1) {
    return {source, 0, position < 0 ? -position : INT64_MAX};
  }
  const int64_t step = mode == Mode::kWrap ? 1 : source_index(position + 1, size, mode) - source;
  return {source, step, step > 0 ? size - source : step < 0 ? source + 1 : 1};
}

}  // namespace smemkit
