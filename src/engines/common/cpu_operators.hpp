#pragma once

#include <limits>
#include <type_traits>

// What scans and reductions combine elements with.
namespace smemkit::cpu {

struct Sum {
  template <class T>
  static constexpr T kIdentity = 0;

  template <class T>
  static T combine(T a, T b) {
    return a + b;
  }
};

struct Product {
  template <class T>
  static constexpr T kIdentity = 1;

  template <class T>
  static T combine(T a, T b) {
    return a * b;
  }
};

template <class T>
bool is_nan(T value) {
  if constexpr (std::is_floating_point_v<T>) return __builtin_isnan(value);
  return false;
}

/// A NaN on either side wins.
struct Min {
  template <class T>
  static constexpr T kIdentity =
      std::is_integral_v<T> ? std::numeric_limits<T>::max() : std::numeric_limits<T>::infinity();

  template <class T>
  static T combine(T a, T b) {
    const T least = b < a ? b : a;
    return is_nan(b) ? b : least;
  }
};

/// A NaN on either side wins.
struct Max {
  template <class T>
  static constexpr T kIdentity = std::is_integral_v<T> ? std::numeric_limits<T>::lowest()
                                                       : -std::numeric_limits<T>::infinity();

  template <class T>
  static T combine(T a, T b) {
    const T most = b > a ? b : a;
    return is_nan(b) ? b : most;
  }
};

}  // namespace smemkit::cpu
