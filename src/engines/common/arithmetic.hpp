#pragma once

#include <cstdint>

#include "smemkit/api.hpp"

namespace smemkit {

/// For a >= 0 and b > 0.
template <class T, class U>
SMEMKIT_HOST_DEVICE constexpr T ceil_div(T a, U b) {
  return static_cast<T>((a + b - 1) / b);
}

template <class T, class U>
SMEMKIT_HOST_DEVICE constexpr T round_up(T a, U multiple) {
  return static_cast<T>(ceil_div(a, multiple) * multiple);
}

/// From 0 to `period` - 1, also for a negative `a`.
SMEMKIT_HOST_DEVICE constexpr int64_t floor_mod(int64_t a, int64_t period) {
  return (a % period + period) % period;
}

/// The smallest value from `least` on that equals `like` modulo `period`.
constexpr int64_t congruent_from(int64_t least, int64_t like, int64_t period) {
  return least + floor_mod(like - least, period);
}

}  // namespace smemkit
